// The three page sizes that a process lives with, and ranges of addresses measured in them.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace archmatrix::runtime {

// What the program is told, and what the rules enforce.
size_t page_size();

// What libc and the loader use, and the kernel or QEMU enforces.
size_t real_page_size();

// What the machine underneath maps. Smaller than the real size only for sparc's guests.
size_t host_page_size();

inline bool has_larger_pages() {
  return page_size() > real_page_size();
}

// Whether mapping calls need the runtime at all: for larger pages, or to repair QEMU's.
bool has_mapping_rules();

inline uintptr_t round_down(uintptr_t value, size_t unit) {
  return value & ~(unit - 1);
}

inline uintptr_t round_up(uintptr_t value, size_t unit) {
  return round_down(value + unit - 1, unit);
}

inline uintptr_t address_of(const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

struct Range {
  uintptr_t start = 0;
  uintptr_t end = 0;

  static Range sized(uintptr_t start, size_t size) { return {start, start + size}; }
  // Empty if `length` is zero or runs off the end of the address space.
  static Range pages(uintptr_t start, size_t length) {
    return sized(start, round_up(length, page_size()));
  }
  static Range page_around(uintptr_t address) { return pages(round_down(address, page_size()), 1); }

  bool empty() const { return end <= start; }
  size_t size() const { return end - start; }
  void* pointer() const { return reinterpret_cast<void*>(start); }
  bool contains(uintptr_t address) const { return address >= start && address < end; }
  Range within(Range other) const {
    return {start > other.start ? start : other.start, end < other.end ? end : other.end};
  }
};

inline constexpr Range kAllAddresses = {0, UINTPTR_MAX};

}  // namespace archmatrix::runtime
