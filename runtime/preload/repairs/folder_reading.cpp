// Reading a folder under the emulator. The host's kernel takes a guest for a 64-bit program, so on
// ext4 it gives positions that a 32-bit one cannot hold; and /proc lists a thread of QEMU's own.
#ifndef ARCHMATRIX_HOST

#include <dirent.h>
#include <stdint.h>
#include <unistd.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/profile.h"
#include "runtime/preload/core/text.h"

namespace archmatrix::runtime {

ARCHMATRIX_NEXT(libc_readdir64, dirent64*, readdir64, DIR*);

namespace {

// QEMU starts its thread before the program can start any, so it follows ".", ".." and the main
// one.
bool is_emulator_thread(DIR* folder, const dirent64& entry) {
  constexpr int kPositionAfterIt = 4;
  if (entry.d_off != kPositionAfterIt || entry.d_type != DT_DIR || !is_guest()) {
    return false;
  }
  const KeepErrno keep_errno;
  char link[sizeof(kDescriptorFolder) + sizeof(NumberText)];
  char path[32];
  stpcpy(stpcpy(link, kDescriptorFolder), NumberText::decimal(dirfd(folder)).text());
  const char* rest = read_link(link, path, sizeof(path)) ? after_prefix(path, "/proc/") : nullptr;
  rest = rest == nullptr ? nullptr : after_prefix(rest, NumberText::decimal(getpid()).text());
  return rest != nullptr && same_text(rest, "/task");
}

#if __SIZEOF_LONG__ == 4

// ext4's positions are hashes, of which a 32-bit kernel gives the upper half.
struct HashedPosition {
  bool is_hashed;
  long upper_half;
};
constexpr int kMostFolderDescriptors = 4096;
HashedPosition hashed_positions[kMostFolderDescriptors];

HashedPosition* find_hashed_position(DIR* folder) {
  return folder != nullptr && dirfd(folder) < kMostFolderDescriptors
             ? &hashed_positions[dirfd(folder)]
             : nullptr;
}

void narrow_position(DIR* folder, dirent64& entry) {
  HashedPosition* position = find_hashed_position(folder);
  const bool is_hashed = entry.d_off > UINT32_MAX || (position != nullptr && position->is_hashed);
  if (is_hashed) {
    entry.d_off >>= 32;
  }
  if (position != nullptr) {
    *position = {is_hashed, static_cast<long>(entry.d_off)};
  }
}

#endif

dirent64* read_entry(DIR* folder) {
  dirent64* entry = libc_readdir64(folder);
  if (entry != nullptr && is_emulator_thread(folder, *entry)) {
    entry = libc_readdir64(folder);
  }
#if __SIZEOF_LONG__ == 4
  if (entry != nullptr) {
    narrow_position(folder, *entry);
  }
#endif
  return entry;
}

// In place, as the plain form is never the longer one.
dirent* narrow_entry(dirent64* wide) {
  auto* narrow = reinterpret_cast<dirent*>(wide);
  if (wide != nullptr && sizeof(dirent) != sizeof(dirent64)) {
    const auto inode = static_cast<ino_t>(wide->d_ino);
    const auto position = static_cast<off_t>(wide->d_off);
    constexpr size_t kWideStart = offsetof(dirent64, d_reclen);
    memmove(&narrow->d_reclen, &wide->d_reclen,
            offsetof(dirent64, d_name) - kWideStart + strlen(wide->d_name) + 1);
    memcpy(&narrow->d_ino, &inode, sizeof(inode));
    memcpy(&narrow->d_off, &position, sizeof(position));
  }
  return narrow;
}

}  // namespace

ARCHMATRIX_REPLACE(dirent64*, readdir64, DIR* folder) {
  return read_entry(folder);
}

ARCHMATRIX_REPLACE(dirent*, readdir, DIR* folder) {
  return narrow_entry(read_entry(folder));
}

#if __SIZEOF_LONG__ == 4

ARCHMATRIX_REPLACE(int, readdir_r, DIR* folder, dirent* buffer, dirent** result) {
  const KeepErrno keep_errno;
  errno = 0;
  const dirent* entry = narrow_entry(read_entry(folder));
  *result = entry == nullptr ? nullptr : buffer;
  if (entry == nullptr) {
    return errno;
  }
  memcpy(buffer, entry, offsetof(dirent, d_name) + strlen(entry->d_name) + 1);
  return 0;
}

ARCHMATRIX_INTERPOSE(long, telldir, DIR* folder) {
  const HashedPosition* position = find_hashed_position(folder);
  return position != nullptr && position->is_hashed ? position->upper_half : next_telldir(folder);
}

ARCHMATRIX_INTERPOSE(void, seekdir, DIR* folder, long place) {
  next_seekdir(folder, place);
  HashedPosition* position = find_hashed_position(folder);
  if (position != nullptr && position->is_hashed) {
    position->upper_half = place;
    lseek64(dirfd(folder), static_cast<off64_t>(place) << 32, SEEK_SET);
  }
}

ARCHMATRIX_INTERPOSE(void, rewinddir, DIR* folder) {
  next_rewinddir(folder);
  if (HashedPosition* position = find_hashed_position(folder)) {
    position->upper_half = 0;
  }
}

ARCHMATRIX_INTERPOSE(int, closedir, DIR* folder) {
  if (HashedPosition* position = find_hashed_position(folder)) {
    *position = {};
  }
  return next_closedir(folder);
}

#endif

}  // namespace archmatrix::runtime

#endif
