// A project brought up to date for one target, in the cache. Other runs keep out of that tree for
// as long as this lives.
#pragma once

#include "harness/project/build_system.h"
#include "harness/support/cache.h"

namespace archmatrix {

class BuiltProject {
 public:
  BuiltProject(const Project& project, const Toolchain& toolchain, int cores,
               const BuildScope& scope = {});

  const Workspace& workspace() const { return workspace_; }
  const Build& build() const { return build_; }
  // Replaces the paths of the copied sources with the user's own.
  std::string with_user_paths(const std::string& text) const;
  fs::path mirror_root() const { return workspace_.folder / "source"; }

 private:
  Workspace workspace_;
  CacheEntry entry_;
  Build build_;
};

}  // namespace archmatrix
