// Reading and writing files. Every failure is an Error that names the path.
#pragma once

#include <atomic>
#include <filesystem>
#include <optional>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <vector>

#include "harness/support/descriptor.h"

namespace archmatrix {

namespace fs = std::filesystem;

std::string read_file(const fs::path& path);
// Empty if there is no such file.
std::string read_file_or_empty(const fs::path& path);
// Creates the folders above the file, and replaces it in one step: a reader sees the old content
// or the new, also when the disk fills.
void write_file(const fs::path& path, std::string_view content);
// Leaves a file that is already right untouched, so that nothing is rebuilt for its sake.
void update_file(const fs::path& path, std::string_view content);
// The kernel will not run a file that any process has open for writing, and a child that another
// thread starts has all our descriptors for a moment. So a copy holds this shared, and a start
// alone.
std::shared_mutex& writing_programs();
// For a file that may be run at once. `to` must not exist.
void copy_file_safely(const fs::path& from, const fs::path& to);
// Like remove_all, but not stopped by the read-only folders that builds leave.
void remove_tree(const fs::path& path);
void make_empty_folder(const fs::path& path);

// A folder's entries in name order; none if it does not exist.
std::vector<fs::path> entries_of(const fs::path& folder);
bool is_inside(const fs::path& path, const fs::path& folder);
// Changes when the file is replaced or written to.
std::string file_identity(const fs::path& path);
// Finds a program as a shell would, on the given search path or else this process's.
std::optional<fs::path> find_program(const std::string& name,
                                     const std::optional<std::string>& search_path = {});

// A private folder with a short path, removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }
  // A path inside it that has not been given out before. For any thread.
  fs::path new_path() { return path_ / std::to_string(paths_given_++); }

  // Removes those of this user's runs that were killed.
  static void remove_abandoned();

 private:
  fs::path path_;
  Descriptor owner_;
  std::atomic<size_t> paths_given_;
};

}  // namespace archmatrix
