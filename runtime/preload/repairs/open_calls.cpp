// Every way to open a file by name: records shared paths, serves the target's /proc files, and
// refuses a large file to a 32-bit program built without large-file support, as its kernel would.
#include <fcntl.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/profile.h"
#include "runtime/preload/events/early_exit.h"
#include "runtime/preload/events/shared_names.h"
#include "runtime/preload/pages/page_proc.h"

namespace archmatrix::runtime {
namespace {

// Which of a function's two forms was called: open or open64.
enum class Offsets { kPlain, kLarge };

bool is_too_large(int folder, const char* path, int flags, Offsets offsets) {
  const bool is_new = (flags & O_CREAT) != 0 && (flags & O_EXCL) != 0;
  if (sizeof(off_t) == sizeof(off64_t) || offsets == Offsets::kLarge || is_new ||
      (flags & (O_LARGEFILE | O_PATH | O_DIRECTORY)) != 0 || !is_guest()) {
    return false;
  }
  const KeepErrno keep_errno;
  struct stat64 status;
  const int follow = (flags & O_NOFOLLOW) != 0 ? AT_SYMLINK_NOFOLLOW : 0;
  return fstatat64(folder, path, &status, follow) == 0 && S_ISREG(status.st_mode) &&
         status.st_size > INT32_MAX;
}

bool makes_nameless_file(int flags) {
  return (flags & O_TMPFILE) == O_TMPFILE;
}

bool is_for_reading(int flags) {
  return (flags & (O_ACCMODE | O_CREAT)) == O_RDONLY;
}

// The path is looked at only after the kernel has, so that a bad pointer gives EFAULT.
void claim_if_written(bool is_open, const char* path, int flags) {
  if ((is_open || errno != EFAULT) && !is_for_reading(flags) && !makes_nameless_file(flags)) {
    record_shared_file(path);
  }
}

// Puts the target's version of a /proc file, if there is one, behind `descriptor`.
void substitute_paged_file(int descriptor, const char* path, int flags) {
  const KeepErrno keep_errno;
  const KernelFile paged(is_for_reading(flags) ? open_paged_proc_file(path, flags) : -1);
  if (paged.is_open()) {
    kernel_call(SYS_dup3, paged.descriptor(), descriptor, flags & O_CLOEXEC);
  }
}

template <typename Open>
int open_descriptor(int folder, const char* path, int flags, Offsets offsets, Open open) {
  const int descriptor = is_too_large(folder, path, flags, offsets) ? fail_with(EOVERFLOW) : open();
  claim_if_written(descriptor >= 0, path, flags);
  if (descriptor >= 0) {
    substitute_paged_file(descriptor, path, flags);
  }
  return descriptor;
}

template <typename Open>
FILE* open_stream(const char* path, const char* mode, Offsets offsets, Open open) {
  if (path == nullptr) {
    return open();
  }
  const auto has = [mode](char letter) {
    return memchr(mode, letter, strcspn(mode, ",")) != nullptr;
  };
  const int flags = (*mode == 'r' ? 0 : O_CREAT) | (has('+') ? O_RDWR : 0) |
                    (has('x') ? O_EXCL : 0) | (has('e') ? O_CLOEXEC : 0);
  FILE* stream = nullptr;
  open_descriptor(AT_FDCWD, path, flags, offsets, [&] {
    stream = open();
    return stream == nullptr ? -1 : fileno(stream);
  });
  if (stream != nullptr && *mode == 'w') {
    note_created_file(path);
  }
  return stream;
}

mode_t take_mode(int flags, va_list rest) {
  return (flags & O_CREAT) != 0 || makes_nameless_file(flags) ? va_arg(rest, mode_t) : 0;
}

constexpr int kCreatFlags = O_CREAT | O_WRONLY | O_TRUNC;

}  // namespace

// Each function in its plain form (no suffix) or its large-file form (64). The `_2` functions are
// what _FORTIFY_SOURCE calls.
#define ARCHMATRIX_OPEN_CALLS(suffix, offsets)                                                     \
  ARCHMATRIX_INTERPOSE(int, open##suffix, const char* path, int flags, ...) {                      \
    va_list rest;                                                                                  \
    va_start(rest, flags);                                                                         \
    const mode_t mode = take_mode(flags, rest);                                                    \
    va_end(rest);                                                                                  \
    return open_descriptor(AT_FDCWD, path, flags, offsets,                                         \
                           [=] { return next_open##suffix(path, flags, mode); });                  \
  }                                                                                                \
  ARCHMATRIX_INTERPOSE(int, openat##suffix, int folder, const char* path, int flags, ...) {        \
    va_list rest;                                                                                  \
    va_start(rest, flags);                                                                         \
    const mode_t mode = take_mode(flags, rest);                                                    \
    va_end(rest);                                                                                  \
    return open_descriptor(folder, path, flags, offsets,                                           \
                           [=] { return next_openat##suffix(folder, path, flags, mode); });        \
  }                                                                                                \
  ARCHMATRIX_INTERPOSE(int, __open##suffix##_2, const char* path, int flags) {                     \
    return open_descriptor(AT_FDCWD, path, flags, offsets,                                         \
                           [=] { return next___open##suffix##_2(path, flags); });                  \
  }                                                                                                \
  ARCHMATRIX_INTERPOSE(int, __openat##suffix##_2, int folder, const char* path, int flags) {       \
    return open_descriptor(folder, path, flags, offsets,                                           \
                           [=] { return next___openat##suffix##_2(folder, path, flags); });        \
  }                                                                                                \
  ARCHMATRIX_INTERPOSE(int, creat##suffix, const char* path, mode_t mode) {                        \
    return open_descriptor(AT_FDCWD, path, kCreatFlags, offsets,                                   \
                           [=] { return next_creat##suffix(path, mode); });                        \
  }                                                                                                \
  ARCHMATRIX_INTERPOSE(FILE*, fopen##suffix, const char* path, const char* mode) {                 \
    return open_stream(path, mode, offsets, [=] { return next_fopen##suffix(path, mode); });       \
  }                                                                                                \
  ARCHMATRIX_INTERPOSE(FILE*, freopen##suffix, const char* path, const char* mode, FILE* stream) { \
    return open_stream(path, mode, offsets,                                                        \
                       [=] { return next_freopen##suffix(path, mode, stream); });                  \
  }

ARCHMATRIX_OPEN_CALLS(, Offsets::kPlain)
ARCHMATRIX_OPEN_CALLS(64, Offsets::kLarge)

}  // namespace archmatrix::runtime
