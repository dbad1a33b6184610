// Follows a path as the kernel would, and says what the answer rests on.
#pragma once

#include <unordered_map>

#include "harness/support/text.h"

namespace archmatrix {

struct ResolvedPath {
  // With no link, "." or ".." in it. If a folder on the way is missing, this is that folder.
  std::string path;
  // What follows the missing folder.
  std::string rest = {};
  Strings links = {};  // those that were followed
};

// Remembers the folders that it has been through, until told to forget them.
class PathResolver {
 public:
  ResolvedPath resolve(const std::string& absolute_path, bool follows_last = true);
  void forget() { folders_.clear(); }

 private:
  // False unless the path leads to a folder.
  bool walk(std::string_view path, bool follows_last, ResolvedPath& resolved);

  std::unordered_map<std::string, ResolvedPath> folders_;
};

}  // namespace archmatrix
