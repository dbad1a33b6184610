// The calls that change a file's size, after which its mappings must show the new contents.
#include <sys/types.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/pages/mapping_file.h"
#include "runtime/preload/pages/mapping_tail.h"

struct iovec;

namespace archmatrix::runtime {
namespace {

template <typename Result>
Result after_resizing(Result result) {
  const KeepErrno keep_errno;
  uncover_outdated_tails();
  map_waiting_files(kAllAddresses);
  return result;
}

}  // namespace

ARCHMATRIX_INTERPOSE(int, ftruncate, int file, off_t size) {
  return after_resizing(next_ftruncate(file, size));
}

ARCHMATRIX_INTERPOSE(int, ftruncate64, int file, off64_t size) {
  return after_resizing(next_ftruncate64(file, size));
}

ARCHMATRIX_INTERPOSE(int, fallocate, int file, int mode, off_t offset, off_t size) {
  return after_resizing(next_fallocate(file, mode, offset, size));
}

ARCHMATRIX_INTERPOSE(int, fallocate64, int file, int mode, off64_t offset, off64_t size) {
  return after_resizing(next_fallocate64(file, mode, offset, size));
}

ARCHMATRIX_INTERPOSE(int, posix_fallocate, int file, off_t offset, off_t size) {
  return after_resizing(next_posix_fallocate(file, offset, size));
}

ARCHMATRIX_INTERPOSE(int, posix_fallocate64, int file, off64_t offset, off64_t size) {
  return after_resizing(next_posix_fallocate64(file, offset, size));
}

ARCHMATRIX_INTERPOSE(ssize_t, write, int file, const void* data, size_t size) {
  return after_resizing(next_write(file, data, size));
}

ARCHMATRIX_INTERPOSE(ssize_t, writev, int file, const iovec* parts, int count) {
  return after_resizing(next_writev(file, parts, count));
}

ARCHMATRIX_INTERPOSE(ssize_t, pwrite, int file, const void* data, size_t size, off_t offset) {
  return after_resizing(next_pwrite(file, data, size, offset));
}

ARCHMATRIX_INTERPOSE(ssize_t, pwrite64, int file, const void* data, size_t size, off64_t offset) {
  return after_resizing(next_pwrite64(file, data, size, offset));
}

}  // namespace archmatrix::runtime
