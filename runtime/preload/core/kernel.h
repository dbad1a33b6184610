// The runtime's own way to the kernel. Nothing here passes through an interposed function (the
// runtime's, a sanitizer's or a test's mock) or is a cancellation point, and all of it is safe in a
// signal handler.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <sys/types.h>

namespace archmatrix::runtime {

// As syscall(): the result, or -1 and errno.
long kernel_call(long number, long first = 0, long second = 0, long third = 0, long fourth = 0,
                 long fifth = 0, long sixth = 0);

inline long as_argument(const void* pointer) {
  return reinterpret_cast<long>(pointer);
}

inline int fail_with(int error) {
  errno = error;
  return -1;
}

inline constexpr char kDescriptorFolder[] = "/proc/self/fd/";

// Puts errno back at the end of a scope.
class KeepErrno {
 public:
  KeepErrno() = default;
  KeepErrno(const KeepErrno&) = delete;
  KeepErrno& operator=(const KeepErrno&) = delete;
  ~KeepErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

// An open file that no child inherits.
class KernelFile {
 public:
  KernelFile(const char* path, int flags, int folder = AT_FDCWD);
  explicit KernelFile(int adopted) : descriptor_(adopted) {}
  KernelFile(const KernelFile&) = delete;
  KernelFile& operator=(const KernelFile&) = delete;
  ~KernelFile();

  bool is_open() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  // Reads on until the buffer is full or the file ends, and returns how much that was.
  size_t read(void* buffer, size_t size) const;
  size_t read_at(long offset, void* buffer, size_t size) const;

 private:
  int descriptor_;
};

// Writes the target of a symbolic link to `buffer`, terminated. False if it has none that fits.
bool read_link(const char* path, char* buffer, size_t size);

}  // namespace archmatrix::runtime
