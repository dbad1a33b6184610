// mmap, munmap and mremap.
#include "runtime/preload/core/newer_libc.h"
#include "runtime/preload/core/page_refusal.h"
#include "runtime/preload/pages/mapping.h"
#include "runtime/preload/pages/mapping_file.h"
#include "runtime/preload/pages/mapping_layout.h"
#include "runtime/preload/pages/mapping_state.h"
#include "runtime/preload/pages/mapping_tail.h"

namespace archmatrix::runtime {
namespace {

#ifdef MAP_32BIT
constexpr int kRegionFlags = MAP_32BIT;
#else
constexpr int kRegionFlags = 0;
#endif

void forget_contents(Range range) {
  drop_file_tails(range);
  forget_waiting_files(range);
  forget_fork_advice(range);
  forget_segments(range);
}

Placement fill_reservation(Range range, MapRequest request) {
  request.flags &= ~MAP_FIXED_NOREPLACE;
  const Placement placed = map_file_over(range, request);
  if (placed.error != 0) {
    kernel_unmap(range);
  }
  return placed;
}

Placement map_anywhere(uintptr_t hint, size_t size, MapRequest request) {
  const bool is_anonymous = (request.flags & MAP_ANONYMOUS) != 0;
  if (page_size() == host_page_size() || (request.flags & MAP_HUGETLB) != 0) {
    return kernel_map(hint, size, request);
  }
  if (is_anonymous && (request.flags & (MAP_SHARED | MAP_LOCKED)) == 0) {
    return map_aligned(hint, size, page_size(), request);
  }
  const Placement reserved = map_aligned(hint, size, page_size(),
                                         {.flags = kUnusedMemory | (request.flags & kRegionFlags)});
  if (reserved.error != 0) {
    return reserved;
  }
  const Placement placed = fill_reservation(Range::sized(reserved.address, size), request);
  // A file of huge pages wants a stricter alignment, which the kernel finds by itself.
  return placed.error == EINVAL ? kernel_map(hint, size, request) : placed;
}

Placement map_where_asked(uintptr_t address, size_t size, MapRequest request) {
  if ((request.flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) == 0) {
    return map_anywhere(round_down(address, page_size()), size, request);
  }
  if (breaks_page_rule("mmap(MAP_FIXED) at", address)) {
    return Placement::failure(EINVAL);
  }
  const Range range = Range::sized(address, size);
  if (range.empty()) {
    return Placement::failure(ENOMEM);
  }
  if ((request.flags & MAP_FIXED_NOREPLACE) == 0) {
    forget_waiting_files(range);
    return map_file_over(range, request);
  }
  const int error = claim_range(range);
  return error != 0 ? Placement::failure(error) : fill_reservation(range, request);
}

Placement move_anywhere(Range from, size_t size, int flags, size_t alignment) {
  const Placement reserved = map_aligned(0, size, alignment);
  if (reserved.error != 0) {
    return reserved;
  }
  const Range to = Range::sized(reserved.address, size);
  const Placement moved = kernel_move(from, to, flags);
  if (moved.error != 0) {
    kernel_unmap(to);
  }
  return moved;
}

// The host finds QEMU's reservation in the way, so the mapping steps aside and comes back larger.
Placement grow_into_reservation(Range from, size_t size) {
  const Range extension = {from.end, from.start + size};
  if (extension.empty() || claim_range(extension) != 0) {
    return Placement::failure(ENOMEM);
  }
  Placement placed = move_anywhere(from, from.size(), 0, real_page_size());
  if (placed.error == 0) {
    const Range aside = Range::sized(placed.address, from.size());
    placed = kernel_move(aside, Range::sized(from.start, size));
    if (placed.error != 0) {
      kernel_move(aside, from);
    }
  }
  if (placed.error != 0) {
    kernel_unmap(extension);
  }
  return placed;
}

Placement grow_or_move(Range from, size_t size, int flags) {
  const bool may_move = (flags & MREMAP_MAYMOVE) != 0;
  if (has_reserved_address_space() && !may_move) {
    return grow_into_reservation(from, size);
  }
  if (!has_reserved_address_space() && (flags & MREMAP_DONTUNMAP) == 0) {
    const Placement grown = kernel_remap(from, size, 0);
    if (grown.error != ENOMEM || !may_move) {
      return grown;
    }
  }
  return move_anywhere(from, size, flags, page_size());
}

int check_remap(Range from, Range to, int flags) {
  const bool is_fixed = (flags & MREMAP_FIXED) != 0;
  const bool is_valid = (flags & ~(MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP)) == 0 &&
                        (flags == 0 || (flags & MREMAP_MAYMOVE) != 0) && to.end != to.start;
  if (!is_valid || breaks_page_rule("mremap at", from.start) ||
      (is_fixed && breaks_page_rule("mremap(MREMAP_FIXED) to", to.start))) {
    return EINVAL;
  }
  return is_mapped(Range::sized(from.start, real_page_size())) ? 0 : EFAULT;
}

}  // namespace

void note_new_mapping(Range range) {
  drop_file_tails(range);
  forget_fork_advice(range);
  forget_segments(range);
  note_whole_pages(range);
}

Placement map_pages(uintptr_t address, size_t length, MapRequest request) {
  if (breaks_page_rule("mmap's offset", request.offset) || length == 0) {
    return Placement::failure(EINVAL);
  }
  const size_t size = round_up(length, page_size());
  if (size == 0) {
    return Placement::failure(ENOMEM);
  }
  const Placement placed = map_where_asked(address, size, request);
  if (placed.error != 0) {
    return placed;
  }
  const Range range = Range::sized(placed.address, size);
  note_new_mapping(range);
  if (const int error = lock_if_future(range); error != 0) {
    unmap_pages(range.start, range.size());
    return Placement::failure(error);
  }
  // System calls get no fault to repair. The file's growth cannot matter to a private mapping that
  // was not asked to reach that far.
  if ((request.flags & (MAP_SHARED | MAP_ANONYMOUS)) == 0) {
    cover_unasked_tail(range.start + length, request.protection);
  }
  return placed;
}

int unmap_pages(uintptr_t address, size_t length) {
  const Range range = Range::pages(address, length);
  if (breaks_page_rule("munmap at", address) || range.empty()) {
    return EINVAL;
  }
  forget_contents(range);
  forget_layout(range);
  return kernel_unmap(range);
}

Placement remap_pages(uintptr_t address, size_t length, size_t new_length, int flags,
                      uintptr_t to) {
  const Range from = Range::pages(address, length);
  const Range asked = Range::pages(to, new_length);
  if (const int error = check_remap(from, asked, flags); error != 0) {
    return Placement::failure(error);
  }
  const size_t size = asked.size();
  // QEMU's own shrinking moves the mapping, or destroys what lies after it.
  if ((flags & ~MREMAP_MAYMOVE) == 0 && size <= from.size()) {
    return {address, size == from.size() ? 0 : unmap_pages(address + size, from.size() - size)};
  }
  uncover_file_tails(from);
  map_waiting_files(from);
  const Placement placed = (flags & MREMAP_FIXED) != 0 ? kernel_move(from, asked, flags)
                                                       : grow_or_move(from, size, flags);
  if (placed.error != 0) {
    return placed;
  }
  const Range range = Range::sized(placed.address, size);
  const bool has_moved = range.start != from.start;
  const Range gained = {has_moved ? range.start : from.end, range.end};
  forget_contents(gained);
  note_whole_pages(gained);
  carry_fork_advice(from.start, range);
  carry_waiting_file(from.start, range);
  if (has_moved && (flags & MREMAP_DONTUNMAP) == 0) {
    forget_contents(from);
    forget_layout(from);
  }
  return placed;
}

}  // namespace archmatrix::runtime
