#include "runtime/preload/core/kernel.h"

#include <fcntl.h>
#include <unistd.h>

#include "runtime/preload/core/interpose.h"

namespace archmatrix::runtime {

#ifdef ARCHMATRIX_LAUNCHER
constexpr auto libc_syscall = syscall;
#else
ARCHMATRIX_NEXT(libc_syscall, long, syscall, long, ...);
#endif

long kernel_call(long number, long first, long second, long third, long fourth, long fifth,
                 long sixth) {
  return libc_syscall(number, first, second, third, fourth, fifth, sixth);
}

KernelFile::KernelFile(const char* path, int flags, int folder)
    : descriptor_(static_cast<int>(kernel_call(SYS_openat, folder, as_argument(path),
                                               flags | O_CLOEXEC | O_LARGEFILE, 0666))) {}

KernelFile::~KernelFile() {
  if (is_open()) {
    const KeepErrno keep_errno;
    kernel_call(SYS_close, descriptor_);
  }
}

size_t KernelFile::read(void* buffer, size_t size) const {
  size_t done = 0;
  while (done < size) {
    const long count =
        kernel_call(SYS_read, descriptor_, as_argument(static_cast<char*>(buffer) + done),
                    static_cast<long>(size - done));
    if (count > 0) {
      done += count;
    } else if (count == 0 || errno != EINTR) {
      break;
    }
  }
  return done;
}

size_t KernelFile::read_at(long offset, void* buffer, size_t size) const {
  return kernel_call(SYS_lseek, descriptor_, offset, SEEK_SET) < 0 ? 0 : read(buffer, size);
}

bool read_link(const char* path, char* buffer, size_t size) {
  const long length = kernel_call(SYS_readlinkat, AT_FDCWD, as_argument(path), as_argument(buffer),
                                  static_cast<long>(size));
  if (length <= 0 || static_cast<size_t>(length) >= size) {
    return false;
  }
  buffer[length] = '\0';
  return true;
}

}  // namespace archmatrix::runtime
