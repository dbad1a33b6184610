// Ways of telling whether a file has changed.
#pragma once

#include <sys/stat.h>

#include <map>

#include "harness/support/files.h"

namespace archmatrix {

constexpr const char* kAbsent = "absent";

// Changes with every write to the file, even one that restores its modification time. For a folder
// it follows only the mode.
std::string file_version(const fs::path& path);
std::string file_version(const struct stat& status);

// As file_version(), but unmoved when a file with several names gains or loses another.
std::string content_version(const fs::path& path);

// Identifies the file's bytes. It is read in blocks, and each version of it once in a run.
std::string file_digest(const fs::path& path);

// The content_version() of files and folders, by their paths from some root.
using Snapshot = std::map<std::string, std::string>;
void add_to_snapshot(const fs::path& root, const std::string& path, Snapshot& snapshot);

// Whether `path` is `folder` or lies within it. Both are taken as plain text.
inline bool is_under(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

// Where the installed system's own programs, headers and libraries are.
bool is_system_path(std::string_view path);

}  // namespace archmatrix
