// The functions that read folders from inside glibc, where the repaired readdir is not used. Only
// their forms without large-file support need this, and only in a 32-bit program.
#if __SIZEOF_LONG__ == 4

#include <dirent.h>
#include <ftw.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/kernel.h"

namespace archmatrix::runtime {
namespace {

using EntryFilter = int(const dirent*);
using EntryOrder = int(const dirent**, const dirent**);

bool append_entry(const dirent& entry, dirent**& entries, int& count) {
  const size_t size = offsetof(dirent, d_name) + strlen(entry.d_name) + 1;
  void* grown = reallocarray(entries, count + 1, sizeof(void*));
  if (grown == nullptr) {
    return false;
  }
  entries = static_cast<dirent**>(grown);
  void* copy = malloc(size);
  if (copy != nullptr) {
    entries[count++] = static_cast<dirent*>(memcpy(copy, &entry, size));
  }
  return copy != nullptr;
}

int scan_folder(int parent, const char* path, dirent*** result, EntryFilter* filter,
                EntryOrder* order) {
  const int earlier_error = errno;
  const int descriptor = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  DIR* folder = descriptor < 0 ? nullptr : fdopendir(descriptor);
  if (folder == nullptr) {
    const KernelFile unused(descriptor);
    return -1;
  }
  dirent** entries = nullptr;
  int count = 0;
  const dirent* entry = nullptr;
  do {
    errno = 0;
    entry = readdir(folder);
  } while (entry != nullptr &&
           ((filter != nullptr && filter(entry) == 0) || append_entry(*entry, entries, count)));
  const int error = errno;
  closedir(folder);
  if (error != 0) {
    while (count > 0) {
      free(entries[--count]);
    }
    free(entries);
    return fail_with(error);
  }
  if (order != nullptr && count > 0) {
    qsort(entries, count, sizeof(void*), reinterpret_cast<comparison_fn_t>(order));
  }
  *result = entries;
  errno = earlier_error;
  return count;
}

// The program's callback for the walk that this thread is in; one of the two is set.
struct WalkVisitor {
  __ftw_func_t plain;
  __nftw_func_t with_place;
};
[[gnu::tls_model("initial-exec")]] thread_local WalkVisitor walk_visitor;

int visit_narrowed(const char* path, const struct stat64* wide, int kind, FTW* place) {
  struct stat narrow = {};
  if (kind != FTW_NS) {
    narrow.st_dev = wide->st_dev;
    narrow.st_ino = wide->st_ino;
    narrow.st_mode = wide->st_mode;
    narrow.st_nlink = wide->st_nlink;
    narrow.st_uid = wide->st_uid;
    narrow.st_gid = wide->st_gid;
    narrow.st_rdev = wide->st_rdev;
    narrow.st_size = static_cast<off_t>(wide->st_size);
    narrow.st_blksize = wide->st_blksize;
    narrow.st_blocks = static_cast<blkcnt_t>(wide->st_blocks);
    narrow.st_atim = wide->st_atim;
    narrow.st_mtim = wide->st_mtim;
    narrow.st_ctim = wide->st_ctim;
    if (narrow.st_size != wide->st_size) {
      return fail_with(EOVERFLOW);
    }
  }
  // The callback may make a walk of its own.
  const WalkVisitor visitor = walk_visitor;
  const int result = visitor.plain != nullptr ? visitor.plain(path, &narrow, kind)
                                              : visitor.with_place(path, &narrow, kind, place);
  walk_visitor = visitor;
  return result;
}

}  // namespace

ARCHMATRIX_REPLACE(int, scandir, const char* path, dirent*** result, EntryFilter* filter,
                   EntryOrder* order) {
  return scan_folder(AT_FDCWD, path, result, filter, order);
}

ARCHMATRIX_REPLACE(int, scandirat, int parent, const char* path, dirent*** result,
                   EntryFilter* filter, EntryOrder* order) {
  return scan_folder(parent, path, result, filter, order);
}

ARCHMATRIX_REPLACE(int, ftw, const char* path, __ftw_func_t visit, int descriptors) {
  walk_visitor = {visit, nullptr};
  const auto visit_wide = [](const char* found, const struct stat64* status, int kind) {
    return visit_narrowed(found, status, kind, nullptr);
  };
  return ftw64(path, visit_wide, descriptors);
}

ARCHMATRIX_REPLACE(int, nftw, const char* path, __nftw_func_t visit, int descriptors, int flags) {
  walk_visitor = {nullptr, visit};
  return nftw64(path, visit_narrowed, descriptors, flags);
}

// Not in a static program, where a mention of glob draws a warning from every link.
#ifndef ARCHMATRIX_STATIC
ARCHMATRIX_INTERPOSE(int, glob, const char* pattern, int flags, int (*on_error)(const char*, int),
                     glob_t* found) {
  if (found == nullptr || (flags & GLOB_ALTDIRFUNC) != 0) {
    return next_glob(pattern, flags, on_error, found);
  }
  found->gl_opendir = [](const char* path) -> void* { return opendir(path); };
  found->gl_readdir = [](void* folder) { return readdir(static_cast<DIR*>(folder)); };
  found->gl_closedir = [](void* folder) { closedir(static_cast<DIR*>(folder)); };
  found->gl_stat = stat;
  found->gl_lstat = lstat;
  const int result = next_glob(pattern, flags | GLOB_ALTDIRFUNC, on_error, found);
  found->gl_flags &= ~GLOB_ALTDIRFUNC;
  return result;
}
#endif

}  // namespace archmatrix::runtime

#endif
