// The mapping calls of the kernel or QEMU underneath, with no rule applied, and questions about
// memory that are answered without touching it. An `int` result is zero or an errno value.
#pragma once

#include <stdint.h>
#include <sys/mman.h>

#include "runtime/preload/core/page_size.h"

namespace archmatrix::runtime {

inline constexpr int kPrivateMemory = MAP_PRIVATE | MAP_ANONYMOUS;
inline constexpr int kUnusedMemory = kPrivateMemory | MAP_NORESERVE;
// The unit of mmap2's offset, whatever the page size.
inline constexpr uint64_t kMmap2Unit = 4096;

// What mmap takes besides a place.
struct MapRequest {
  int protection = PROT_NONE;
  int flags = kUnusedMemory;
  int file = -1;
  uint64_t offset = 0;
};

// Where a call put something, or why it did not.
struct Placement {
  uintptr_t address = 0;
  int error = 0;

  static Placement failure(int error) { return {0, error}; }
  // Of a call that returns -1 and sets errno.
  static Placement from_result(long result);
};

Placement kernel_map(uintptr_t address, size_t size, MapRequest request);
Placement kernel_remap(Range from, size_t size, int flags, uintptr_t to = 0);
int kernel_unmap(Range range);
// For the calls that take an address, a length and at most one thing more.
int kernel_range_call(long number, Range range, long argument = 0);

inline Placement kernel_map_over(Range range, MapRequest request) {
  request.flags |= MAP_FIXED;
  return kernel_map(range.start, range.size(), request);
}

inline Placement kernel_move(Range from, Range to, int flags = 0) {
  return kernel_remap(from, to.size(), flags | MREMAP_MAYMOVE | MREMAP_FIXED, to.start);
}

// Anonymous memory at a multiple of `alignment`: at `hint`, if that is one and is free.
Placement map_aligned(uintptr_t hint, size_t size, size_t alignment, MapRequest request = {});

// Reserves exactly `range`; EEXIST if any of it is in use.
int claim_range(Range range);

// Whether QEMU holds the guest's whole address space as one inaccessible mapping. The host then
// takes the guest's free addresses for mapped ones.
bool has_reserved_address_space();

// False may also mean that a range of several real pages needs asking about page by page.
bool is_mapped(Range range);

// False also past the end of a mapped file.
bool is_readable(uintptr_t address);

// mincore, for at most kPages of the host's pages.
struct Residency {
  static constexpr size_t kPages = 256;

  explicit Residency(Range range);
  static size_t most_bytes() { return kPages * host_page_size(); }

  // QEMU takes the vector for a string, and so needs its end.
  unsigned char pages[kPages + 1] = {};
  int error;
};

}  // namespace archmatrix::runtime
