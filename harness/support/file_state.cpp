#include "harness/support/file_state.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <xxhash.h>

#include <memory>
#include <mutex>
#include <unordered_map>

#include "harness/support/places.h"

namespace archmatrix {
namespace {

std::string version_at(const struct stat& status, const timespec& time) {
  if (S_ISDIR(status.st_mode)) {
    return fmt::format("{:o}", status.st_mode);
  }
  return fmt::format("{:o} {} {} {}.{}", status.st_mode, status.st_ino, status.st_size, time.tv_sec,
                     time.tv_nsec);
}

std::string content_version(const struct stat& status) {
  return version_at(status, status.st_nlink > 1 ? status.st_mtim : status.st_ctim);
}

// A file's time moves in ticks, so one that was just written may change again unseen.
bool has_settled(const struct stat& status) {
  using namespace std::chrono;
  const nanoseconds changed = seconds(status.st_ctim.tv_sec) + nanoseconds(status.st_ctim.tv_nsec);
  const milliseconds tick(status.st_ctim.tv_nsec == 0 ? 2000 : 20);
  return changed + tick < system_clock::now().time_since_epoch();
}

void add_entry(int parent, const char* name, const std::string& path, Snapshot& snapshot) {
  struct stat status {};
  if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
    return;
  }
  snapshot[path] = content_version(status);
  if (!S_ISDIR(status.st_mode)) {
    return;
  }
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(
      fdopendir(openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC)), closedir);
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    if (const std::string_view child = entry->d_name; child != "." && child != "..") {
      add_entry(dirfd(folder.get()), entry->d_name, path + "/" + entry->d_name, snapshot);
    }
  }
}

}  // namespace

std::string file_version(const struct stat& status) {
  return version_at(status, status.st_ctim);
}

std::string file_version(const fs::path& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 ? file_version(status) : kAbsent;
}

std::string content_version(const fs::path& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 ? content_version(status) : kAbsent;
}

std::string file_digest(const fs::path& path) {
  static std::mutex mutex;
  static std::unordered_map<std::string, std::string> digests;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (fstat(file.get(), &status) != 0) {
    return kAbsent;
  }
  const std::string version = fmt::format("{} {}", status.st_dev, file_version(status));
  if (const std::lock_guard lock(mutex); digests.contains(version)) {
    return digests[version];
  }
  const bool is_lasting = has_settled(status);
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(),
                                                                       XXH3_freeState);
  XXH3_128bits_reset(state.get());
  for (std::string block; read_some(file.get(), block); block.clear()) {
    XXH3_128bits_update(state.get(), block.data(), block.size());
  }
  const XXH128_hash_t hash = XXH3_128bits_digest(state.get());
  std::string text = fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
  if (const std::lock_guard lock(mutex); is_lasting) {
    digests[version] = text;
  }
  return text;
}

void add_to_snapshot(const fs::path& root, const std::string& path, Snapshot& snapshot) {
  add_entry(AT_FDCWD, (root / path).c_str(), path, snapshot);
}

bool is_system_path(std::string_view path) {
  for (const char* folder : {"/usr", "/lib", "/lib32", "/lib64", "/bin", "/sbin", "/etc"}) {
    if (is_under(path, folder)) {
      return !is_under(path, "/usr/src") && !is_under(path, "/usr/local/src");
    }
  }
  return is_under(path, bundle_folders().front().native());
}

}  // namespace archmatrix
