// A private copy of the sources, because projects write to theirs unannounced. Each file keeps its
// mode and its time.
#pragma once

#include "harness/sources/source_tree.h"
#include "harness/watch/step.h"

namespace archmatrix {

// A file as it was just after it was copied.
struct Copy {
  std::string original;  // the version of the user's file
  std::string version;   // the copy's own
};
using Copies = std::map<std::string, Copy>;

// The copy of the repository's history. It counts as one file.
constexpr const char* kHistoryCopy = "source/.git";

class Mirror {
 public:
  // `shared_entry` names the entry of the cache that holds the project's large data.
  Mirror(const SourceTree& sources, fs::path workspace, fs::path shared_entry, Copies& copies);

  // What the user has changed since it was copied. `tree` is the workspace as it is.
  Changes changes(const Snapshot& tree);
  // The names of all that belongs in the copy.
  const std::map<std::string, const SourceFile*>& files() const { return files_; }
  bool is_untouched(const std::string& name, const Snapshot& tree) const;

  // Makes the file, or the empty folder, which must not exist. Gives its version.
  std::string copy(const std::string& name);
  std::string history_version() const;

  // Finds the shared files that were written to, or all if a tool in a failure's log has refused a
  // hard link, as gzip does. Each target gets its own copy of them from now on. True if there
  // were any.
  bool stop_sharing_unfit_files(const std::vector<fs::path>& failure_logs) const;

 private:
  std::string original_of(const SourceFile& file) const;
  fs::path origin_of(const SourceFile& file) const;
  bool is_shared(const SourceFile& file) const;
  bool is_alike(const SourceFile& file, const fs::path& copy) const;
  void copy_plainly(const SourceFile& file, const fs::path& to) const;
  void link_shared(const SourceFile& file, const fs::path& to) const;
  void copy_history() const;

  const SourceTree& sources_;
  fs::path workspace_;
  fs::path shared_entry_;
  Copies& copies_;
  std::vector<SourceFile> own_files_;
  std::map<std::string, const SourceFile*> files_;
  std::set<std::string> unshared_;
  // If the whole tree is read-only, as in some CI systems, the copy is made writable for the build.
  bool is_read_only_;
};

}  // namespace archmatrix
