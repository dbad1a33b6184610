// A project brought up to date for one target, in the cache. Other runs keep out of that tree for
// as long as this lives.
#pragma once

#include "harness/project/build_system.h"
#include "harness/project/user_paths.h"
#include "harness/support/cache.h"

namespace archmatrix {

class BuiltProject {
 public:
  BuiltProject(const Project& project, const Toolchain& toolchain, int cores,
               const BuildScope& scope = {});

  const Workspace& workspace() const { return workspace_; }
  const Build& build() const { return build_; }
  // Tests add their passes and compilations to it.
  WorkspaceRecord& record() const { return *record_; }
  UserPaths paths() const {
    return {workspace_.folder / kSourceCopy, workspace_.project.sources.root,
            workspace_.project.folder};
  }

  // Whether a test wrote to data that the targets share, or a tool refused it as a hard link. If
  // so, this tree's results cannot be trusted, and the next tree gets its own copy.
  bool has_unfit_shared_data(const std::vector<fs::path>& failure_logs) const {
    return tree_.mirror().stop_sharing_unfit_files(failure_logs);
  }

 private:
  Build configure_and_build();

  Workspace workspace_;
  CacheEntry entry_;
  // Saved when this goes, however the build or the tests ended.
  std::unique_ptr<WorkspaceRecord, void (*)(WorkspaceRecord*)> record_;
  BuildTree tree_;
  IncrementalBuild steps_;
  Build build_;
};

}  // namespace archmatrix
