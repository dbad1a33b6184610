// The files of a workspace: the copied sources, and what the configuration, the build and the tests
// have made of them. It can put any of them back as they were before the build.
#pragma once

#include "harness/project/workspace_record.h"

namespace archmatrix {

constexpr const char* kBuildFolder = "build";
// For the harness's own files, which are no part of the tree.
constexpr const char* kWorkspaceScratch = "scratch";

class BuildTree {
 public:
  BuildTree(const SourceTree& sources, const fs::path& workspace, const fs::path& shared_entry,
            WorkspaceRecord& record);

  Mirror& mirror() { return mirror_; }
  const Mirror& mirror() const { return mirror_; }
  Snapshot snapshot() const;

  // Goes back to the sources alone.
  void reset(const Snapshot& now, Changes changed_sources);
  // Takes the tree as it is for the configured one.
  void keep_configuration();
  // Makes these files as the configuration left them, or else as the sources have them, or else
  // removes them. False if a configured file is no longer in the store.
  bool put_back(const Changes& files);
  // Gives the configured files new times, in their original order.
  void renew_configuration();

 private:
  bool restore(const std::string& name, const ConfiguredFile& configured);

  fs::path workspace_;
  WorkspaceRecord& record_;
  Mirror mirror_;
};

// The time that a file written in this folder would get, which lags behind the clock.
int64_t file_time_now(const fs::path& folder);

// The names that are not in both, or have different versions.
Strings differences(const Snapshot& before, const Snapshot& after);

}  // namespace archmatrix
