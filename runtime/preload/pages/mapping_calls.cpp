// libc's mapping functions: the page rules where they hold, and libc's own elsewhere.
#include <stdarg.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/newer_libc.h"
#include "runtime/preload/events/failed_calls.h"
#include "runtime/preload/pages/mapping.h"

namespace archmatrix::runtime {
namespace {

template <typename Call>
int as_libc_status(Call call) {
  return static_cast<int>(as_libc_result(call));
}

template <typename Call>
void* as_libc_pointer(Call call) {
  return reinterpret_cast<void*>(as_libc_result(call));
}

void* map_for_libc(void* address, size_t length, MapRequest request) {
  return as_libc_pointer([&] { return map_pages(address_of(address), length, request); });
}

}  // namespace

ARCHMATRIX_INTERPOSE(void*, mmap, void* address, size_t length, int protection, int flags, int file,
                     off_t offset) {
  void* result =
      has_mapping_rules()
          ? map_for_libc(address, length, {protection, flags, file, static_cast<uintptr_t>(offset)})
          : next_mmap(address, length, protection, flags, file, offset);
  return noting_failure("mmap", memory_at(address, length), result);
}

ARCHMATRIX_INTERPOSE(void*, mmap64, void* address, size_t length, int protection, int flags,
                     int file, off64_t offset) {
  void* result =
      has_mapping_rules()
          ? map_for_libc(address, length, {protection, flags, file, static_cast<uint64_t>(offset)})
          : next_mmap64(address, length, protection, flags, file, offset);
  return noting_failure("mmap", memory_at(address, length), result);
}

ARCHMATRIX_INTERPOSE(int, munmap, void* address, size_t length) {
  const int result = has_mapping_rules()
                         ? as_libc_status([&] { return unmap_pages(address_of(address), length); })
                         : next_munmap(address, length);
  return noting_failure("munmap", memory_at(address, length), result);
}

ARCHMATRIX_INTERPOSE(void*, mremap, void* address, size_t length, size_t new_length, int flags,
                     ...) {
  va_list rest;
  va_start(rest, flags);
  void* to = (flags & (MREMAP_FIXED | MREMAP_DONTUNMAP)) != 0 ? va_arg(rest, void*) : nullptr;
  va_end(rest);
  const auto remap = [&] {
    return remap_pages(address_of(address), length, new_length, flags, address_of(to));
  };
  void* result = has_mapping_rules() ? as_libc_pointer(remap)
                                     : next_mremap(address, length, new_length, flags, to);
  return noting_failure("mremap", memory_at(address, length), result);
}

ARCHMATRIX_INTERPOSE(int, mprotect, void* address, size_t length, int protection) {
  const int result =
      has_mapping_rules()
          ? as_libc_status([&] { return protect_pages(address_of(address), length, protection); })
          : next_mprotect(address, length, protection);
  return noting_failure("mprotect", memory_at(address, length), result);
}

ARCHMATRIX_INTERPOSE(int, msync, void* address, size_t length, int flags) {
  const int result =
      has_mapping_rules()
          ? as_libc_status([&] { return sync_pages(address_of(address), length, flags); })
          : next_msync(address, length, flags);
  return noting_failure("msync", memory_at(address, length), result);
}

ARCHMATRIX_INTERPOSE(int, mincore, void* address, size_t length, unsigned char* vector) {
  const int result =
      has_mapping_rules()
          ? as_libc_status([&] { return report_residency(address_of(address), length, vector); })
          : next_mincore(address, length, vector);
  return noting_failure("mincore", memory_at(address, length), result);
}

ARCHMATRIX_INTERPOSE(int, madvise, void* address, size_t length, int advice) {
  const int result =
      has_mapping_rules()
          ? as_libc_status([&] { return advise_pages(address_of(address), length, advice); })
          : next_madvise(address, length, advice);
  return noting_failure("madvise", memory_at(address, length), result);
}

// glibc ignores POSIX_MADV_DONTNEED, as Linux's advice of that number loses data.
ARCHMATRIX_INTERPOSE(int, posix_madvise, void* address, size_t length, int advice) {
  if (!has_mapping_rules() || advice == POSIX_MADV_DONTNEED) {
    return next_posix_madvise(address, length, advice);
  }
  const KeepErrno keep_errno;
  return advise_pages(address_of(address), length, advice);
}

ARCHMATRIX_INTERPOSE(int, mlock, const void* address, size_t length) {
  const int result =
      has_mapping_rules()
          ? as_libc_status([&] { return lock_pages(address_of(address), length, 0); })
          : next_mlock(address, length);
  return noting_failure("mlock", memory_at(address, length), result);
}

ARCHMATRIX_INTERPOSE(int, mlock2, const void* address, size_t length, unsigned flags) {
  const int result =
      has_mapping_rules()
          ? as_libc_status([&] { return lock_pages(address_of(address), length, flags); })
          : next_mlock2(address, length, flags);
  return noting_failure("mlock2", memory_at(address, length), result);
}

ARCHMATRIX_INTERPOSE(int, munlock, const void* address, size_t length) {
  const int result = has_mapping_rules()
                         ? as_libc_status([&] { return unlock_pages(address_of(address), length); })
                         : next_munlock(address, length);
  return noting_failure("munlock", memory_at(address, length), result);
}

ARCHMATRIX_INTERPOSE(int, mlockall, int flags) {
  const int result = has_mapping_rules() ? as_libc_status([&] { return lock_all_pages(flags); })
                                         : next_mlockall(flags);
  return noting_failure("mlockall", {}, result);
}

ARCHMATRIX_INTERPOSE(int, munlockall) {
  return has_mapping_rules() ? as_libc_status(unlock_all_pages) : next_munlockall();
}

ARCHMATRIX_INTERPOSE(void*, shmat, int id, const void* address, int flags) {
  void* result =
      has_mapping_rules()
          ? as_libc_pointer([&] { return attach_segment(id, address_of(address), flags); })
          : next_shmat(id, address, flags);
  return noting_failure("shmat", memory_at(address, 0), result);
}

ARCHMATRIX_INTERPOSE(int, shmdt, const void* address) {
  const int result = has_mapping_rules()
                         ? as_libc_status([&] { return detach_segment(address_of(address)); })
                         : next_shmdt(address);
  return noting_failure("shmdt", memory_at(address, 0), result);
}

}  // namespace archmatrix::runtime
