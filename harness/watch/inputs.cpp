#include "harness/watch/inputs.h"

#include <fmt/core.h>

#include "harness/support/cache.h"

namespace archmatrix {
namespace {

std::string listing_of(const fs::path& folder) {
  Strings names;
  for (const fs::path& entry : entries_of(folder)) {
    std::error_code gone;
    names.push_back(fmt::format("{} {}", entry.filename().string(),
                                static_cast<int>(fs::symlink_status(entry, gone).type())));
  }
  return digest(names);
}

}  // namespace

std::string InputTable::name_of(const std::string& path) const {
  const bool is_within = path.size() > workspace_.size() && is_under(path, workspace_);
  return is_within ? path.substr(workspace_.size() + 1) : path;
}

InputId InputTable::add(Input input) {
  std::string key = static_cast<char>(input.look) + input.state + '\0' + input.path;
  const std::lock_guard lock(mutex_);
  const auto [place, is_new] = ids_.try_emplace(std::move(key), inputs_.size());
  if (is_new) {
    inputs_.push_back(std::move(input));
  }
  return place->second;
}

const Input& InputTable::operator[](InputId id) const {
  const std::lock_guard lock(mutex_);
  return inputs_.at(id);
}

std::string InputTable::state_of(Look look, const std::string& path) const {
  constexpr off_t kLargestToRead = 256 << 20;
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) {
    return kAbsent;
  }
  std::string state = fmt::format("{:o} ", status.st_mode);
  if (std::error_code gone; S_ISLNK(status.st_mode)) {
    return state + fs::read_symlink(path, gone).native();
  }
  if (S_ISDIR(status.st_mode) && look == Look::kListing) {
    return state + listing_of(path);
  }
  if (!S_ISREG(status.st_mode) || look == Look::kPresence) {
    return state;
  }
  if (look == Look::kStatus) {
    return fmt::format("{}{} {}.{}", state, status.st_size, status.st_mtim.tv_sec,
                       status.st_mtim.tv_nsec);
  }
  return is_installed(path) || status.st_size > kLargestToRead ? file_version(status)
                                                               : state + file_digest(path);
}

bool InputTable::holds(InputId id) {
  const Input& input = (*this)[id];
  if (!is_installed(input.path)) {
    return state_of(input.look, input.is_outside() ? input.path : workspace_ + "/" + input.path) ==
           input.state;
  }
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = installed_holds_.try_emplace(id);
  if (is_new) {
    known->second = state_of(input.look, input.path) == input.state;
  }
  return known->second;
}

bool InputTable::is_installed(std::string_view path) const {
  const std::string& cache = cache_folder().native();
  if (!is_under(path, cache)) {
    return is_system_path(path) && !is_under(path, workspace_);
  }
  const std::string_view entry = path.substr(cache.size());
  return is_under(entry, "/toolchains") || is_under(entry, "/libraries") ||
         is_under(entry, "/sysroots") || is_under(entry, "/headers");
}

const Inputs& InputTable::look_at_installed(Look look, const std::string& path) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = installed_looks_.try_emplace(static_cast<char>(look) + path);
  if (is_new) {
    const ResolvedPath resolved = resolver_.resolve(path);
    for (const std::string& link : resolved.links) {
      known->second.push_back(add({Look::kPresence, link, state_of(Look::kPresence, link)}));
    }
    const Look last = resolved.rest.empty() ? look : Look::kPresence;
    known->second.push_back(add({last, name_of(resolved.path), state_of(last, resolved.path)}));
  }
  return known->second;
}

}  // namespace archmatrix
