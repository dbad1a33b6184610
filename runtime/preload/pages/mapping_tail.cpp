#include "runtime/preload/pages/mapping_tail.h"

#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/newer_libc.h"
#include "runtime/preload/pages/mapping_kernel.h"
#include "runtime/preload/pages/mapping_list.h"
#include "runtime/preload/pages/mapping_table.h"

namespace archmatrix::runtime {
namespace {

// Each covered tail, with the address at which the file's mapping is parked.
constinit RangeTable covered_tails;
constinit MappingMutex tails_mutex;

// Memory that is about to be replaced or moved away. Moving half of one of sparc's pages makes QEMU
// take all of it for free; a spare page below keeps QEMU from handing it out before it is unmapped.
Range map_scratch(size_t size, int protection) {
  const Placement placed = kernel_map(0, real_page_size() + size, {.protection = protection});
  return placed.error != 0 ? Range{} : Range::sized(placed.address + real_page_size(), size);
}

void unmap_scratch(Range scratch, bool was_moved_away) {
  const bool has_remains = !was_moved_away || scratch.size() % real_page_size() != 0;
  if (!scratch.empty()) {
    kernel_unmap({scratch.start - real_page_size(), has_remains ? scratch.end : scratch.start});
  }
}

Range parking_of(RangeTable::Entry tail) {
  return Range::sized(static_cast<uintptr_t>(tail.value), tail.range.size());
}

// Leaving the original in place keeps other threads from finding a hole. Linux can since 5.13.
bool park_tail(Range tail, Range parking) {
  return kernel_move(tail, parking, MREMAP_DONTUNMAP).error == 0 ||
         kernel_move(tail, parking).error == 0;
}

bool cover_tail(Range tail, int protection) {
  const Range zeros = map_scratch(tail.size(), protection);
  const Range parking = map_scratch(tail.size(), PROT_NONE);
  if (zeros.empty() || parking.empty() || !park_tail(tail, parking)) {
    unmap_scratch(zeros, false);
    unmap_scratch(parking, false);
    return false;
  }
  const bool is_covered = kernel_move(zeros, tail).error == 0;
  unmap_scratch(zeros, is_covered);
  covered_tails.assign(tail, static_cast<int64_t>(parking.start));
  return is_covered;
}

void uncover_tail(RangeTable::Entry tail) {
  const bool is_back = kernel_move(parking_of(tail), tail.range).error == 0;
  unmap_scratch(parking_of(tail), is_back);
  covered_tails.erase(tail.range);
}

// Empty if the file ends before `page`, or fills it.
Range tail_of(Range page) {
  Range tail = page;
  while (!tail.empty() && is_readable(tail.start)) {
    tail.start += host_page_size();
  }
  return tail.start == page.start ? Range{} : tail;
}

template <typename Visit>
void for_each_tail(Range range, Visit visit) {
  if (!covered_tails.empty()) {
    const MappingMutex::Held held(tails_mutex);
    covered_tails.for_each(range, visit);
  }
}

}  // namespace

bool cover_file_tail(uintptr_t address) {
  const Range page = Range::page_around(address);
  const MappingMutex::Held held(tails_mutex);
  if (covered_tails.first_in(page).range.contains(address)) {
    return is_readable(address);  // Another thread was first.
  }
  covered_tails.for_each(page, uncover_tail);
  const Range tail = tail_of(page);
  if (!tail.contains(address)) {
    return false;
  }
  const ListedMapping mapping = listed_mapping_at(page.start);
  return cover_tail(tail, mapping.range.empty() ? PROT_READ | PROT_WRITE : mapping.protection);
}

void cover_unasked_tail(uintptr_t asked_end, int protection) {
  const Range tail = {round_up(asked_end, host_page_size()), round_up(asked_end, page_size())};
  if (!tail.empty() && !is_readable(tail.start) && is_readable(tail.start - 1)) {
    const MappingMutex::Held held(tails_mutex);
    cover_tail(tail, protection);
  }
}

void uncover_file_tails(Range range) {
  for_each_tail(range, uncover_tail);
}

void uncover_outdated_tails() {
  for_each_tail(kAllAddresses, [](RangeTable::Entry tail) {
    if (is_readable(parking_of(tail).start) || !is_readable(tail.range.start - 1)) {
      uncover_tail(tail);
    }
  });
}

void protect_file_tails(Range range, int protection) {
  for_each_tail(range, [&](RangeTable::Entry tail) {
    kernel_range_call(SYS_mprotect, parking_of(tail), protection);
  });
}

void drop_file_tails(Range range) {
  for_each_tail(range, [](RangeTable::Entry tail) {
    unmap_scratch(parking_of(tail), false);
    covered_tails.erase(tail.range);
  });
}

}  // namespace archmatrix::runtime
