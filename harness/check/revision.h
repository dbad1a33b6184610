// The project as it is at another commit, checked out in the cache. The user's repository is only
// read: its index, stash, branches and files stay as they are.
#pragma once

#include "harness/project/project.h"
#include "harness/support/cache.h"
#include "harness/watch/step.h"

namespace archmatrix {

// The commit that a revision names, or an Error.
std::string resolve_commit(const Project& project, const std::string& revision);
// Where the work tree's history left this commit's; the commit itself if they share none. Nothing
// if a shallow clone cannot tell.
std::optional<std::string> merge_base(const Project& project, const std::string& commit);
// The top of the git work tree that holds the project, or an Error.
fs::path repository_of(const Project& project);

// The files in which the project differs from the commit, named as in a workspace. Nothing if its
// settings are among them, or git cannot say.
std::optional<Changes> changes_since(const std::string& commit, const Project& project);

class Checkout {
 public:
  // Changes the files in the checkout's top folder.
  using Edit = std::function<void(const fs::path&)>;

  // Checkouts with different roles can be in use together.
  Checkout(const Project& original, const std::string& role);

  // Nothing if the project is not there at that commit. It builds in the original's workspace, so
  // only what differs is compiled.
  std::optional<Project> at(const std::string& commit, const Edit& edit = {});
  std::optional<Project> patched(const std::string& commit, const fs::path& patch);

  const fs::path& folder() const { return folder_; }

 private:
  // Copies the ignored files and empty folders, and returns the large files, which it does not
  // copy.
  std::vector<SourceFile> bring_untrackable_files(const Strings& ignored) const;
  // False if something is there, or a link of the commit's would lead the file elsewhere.
  bool can_add(const fs::path& relative) const;
  void link_to_original(const fs::path& relative) const;
  std::optional<Project> open() const;

  const Project& original_;
  fs::path repository_;
  CacheEntry entry_;
  fs::path folder_;
};

}  // namespace archmatrix
