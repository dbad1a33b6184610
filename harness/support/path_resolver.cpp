#include "harness/support/path_resolver.h"

#include <sys/stat.h>

#include "harness/support/files.h"

namespace archmatrix {

ResolvedPath PathResolver::resolve(const std::string& absolute_path, bool follows_last) {
  std::string_view path = absolute_path;
  while (path.ends_with('/')) {
    path.remove_suffix(1);
  }
  ResolvedPath resolved;
  walk(path, follows_last, resolved);
  if (resolved.path.empty()) {
    resolved.path = "/";
  }
  return resolved;
}

// In here the root is the empty path.
bool PathResolver::walk(std::string_view path, bool follows_last, ResolvedPath& resolved) {
  constexpr size_t kMostLinks = 40;
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) {
    resolved.path.clear();
    return true;
  }
  const std::string parent(path.substr(0, slash));
  const std::string_view name = path.substr(slash + 1);
  if (const auto known = folders_.find(parent); known != folders_.end()) {
    resolved.path = known->second.path;
    append(resolved.links, known->second.links);
  } else if (const auto earlier = std::ssize(resolved.links); walk(parent, true, resolved)) {
    folders_[parent] = {
        resolved.path, "", {resolved.links.begin() + earlier, resolved.links.end()}};
  } else {
    resolved.rest += path.substr(slash);
    return false;
  }
  if (name == "..") {
    resolved.path.resize(std::min(resolved.path.rfind('/'), resolved.path.size()));
  }
  if (name.empty() || name == "." || name == "..") {
    return true;
  }
  const std::string folder = resolved.path;
  resolved.path += path.substr(slash);
  struct stat status {};
  if (!follows_last || lstat(resolved.path.c_str(), &status) != 0) {
    return false;
  }
  if (!S_ISLNK(status.st_mode) || resolved.links.size() >= kMostLinks) {
    return S_ISDIR(status.st_mode);
  }
  resolved.links.push_back(resolved.path);
  std::error_code gone;
  const std::string target = fs::read_symlink(resolved.path, gone);
  return walk(target.starts_with('/') ? target : folder + "/" + target, true, resolved);
}

}  // namespace archmatrix
