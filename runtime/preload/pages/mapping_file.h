// Where its pages are larger than the host's (sparc), QEMU cuts a file mapping off at the file's
// present end, and cannot map an empty file at all. These make the whole mapping all the same. One
// of an empty file waits, raising SIGBUS as it should, until the file has a byte.
#pragma once

#include "runtime/preload/pages/mapping_kernel.h"

namespace archmatrix::runtime {

// As kernel_map_over, for any request on any target.
Placement map_file_over(Range range, MapRequest request);

// Maps those files waiting in `range` that are no longer empty. True if there was one.
bool map_waiting_files(Range range);

// The mapping that began at `from` is now `to`.
void carry_waiting_file(uintptr_t from, Range to);

void forget_waiting_files(Range range);

}  // namespace archmatrix::runtime
