// The mapping calls as a kernel with the target's page size makes them. Both libc's functions and
// syscall() lead here, if has_mapping_rules(). An `int` result is zero or an errno value; errno
// itself may be changed. None of them uses malloc.
#pragma once

#include <errno.h>

#include "runtime/preload/pages/mapping_kernel.h"

namespace archmatrix::runtime {

Placement map_pages(uintptr_t address, size_t length, MapRequest request);
int unmap_pages(uintptr_t address, size_t length);
Placement remap_pages(uintptr_t address, size_t length, size_t new_length, int flags, uintptr_t to);

int protect_pages(uintptr_t address, size_t length, int protection);
int sync_pages(uintptr_t address, size_t length, int flags);
int report_residency(uintptr_t address, size_t length, unsigned char* vector);
int advise_pages(uintptr_t address, size_t length, int advice);

int lock_pages(uintptr_t address, size_t length, unsigned flags);
int unlock_pages(uintptr_t address, size_t length);
int lock_all_pages(int flags);
int unlock_all_pages();

Placement attach_segment(int id, uintptr_t address, int flags);
int detach_segment(uintptr_t address);

// Makes `call` and returns as libc does: its value with errno untouched, or -1 and errno.
template <typename Call>
long as_libc_result(Call call) {
  const int earlier = errno;
  Placement result;
  if constexpr (requires { call().address; }) {
    result = call();
  } else {
    result.error = call();
  }
  errno = result.error == 0 ? earlier : result.error;
  return result.error == 0 ? static_cast<long>(result.address) : -1;
}

}  // namespace archmatrix::runtime
