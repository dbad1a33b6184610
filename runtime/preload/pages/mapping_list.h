// Reads /proc/self/maps, in a signal handler or on a small stack if need be. It is slow, and QEMU
// leaves some lines out: ask it only what nothing else can answer.
#pragma once

#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/page_size.h"

namespace archmatrix::runtime {

struct ListedMapping {
  Range range;
  int protection = 0;
  bool is_shared = false;
  bool has_file = false;
};

class MappingList {
 public:
  // Only the mappings that overlap `wanted` are listed, in order, each of them whole.
  explicit MappingList(Range wanted);

  bool next(ListedMapping& mapping);

 private:
  char next_character();
  // Also takes the character that ends the number.
  uint64_t next_hexadecimal();

  Range wanted_;
  KernelFile file_;
  char buffer_[512];
  size_t position_ = 0;
  size_t filled_ = 0;
};

// Its range is empty if nothing is listed there.
ListedMapping listed_mapping_at(uintptr_t address);

}  // namespace archmatrix::runtime
