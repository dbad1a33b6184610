// Remembers a number for each of some ranges of addresses. Safe wherever mmap is: it does not use
// malloc, and works in a signal handler, in a forked child and before any constructor. If it can
// get no memory, it forgets.
#pragma once

#include <stdint.h>

#include "runtime/preload/core/page_size.h"
#include "runtime/preload/pages/mapping_mutex.h"

namespace archmatrix::runtime {

class RangeTable {
 public:
  struct Entry {
    Range range;
    int64_t value = 0;
  };

  bool empty() const { return __atomic_load_n(&count_, __ATOMIC_RELAXED) == 0; }

  // Neighbours with equal values become one entry.
  void assign(Range range, int64_t value);
  void erase(Range range);

  // The lowest entry in `range`, cut to fit it. Its range is empty if there is none.
  Entry first_in(Range range);

  // `visit` may change the table.
  template <typename Visit>
  void for_each(Range range, Visit visit) {
    for (Entry entry = first_in(range); !entry.range.empty(); entry = first_in(range)) {
      visit(entry);
      range.start = entry.range.end;
    }
  }

 private:
  void replace(Range range, const int64_t* value);
  void recover(const MappingMutex::Held& held);
  bool make_room(size_t count);
  size_t first_ending_after(uintptr_t address) const;

  static constexpr size_t kBuiltIn = 16;

  MappingMutex mutex_;
  Entry built_in_[kBuiltIn] = {};
  Entry* entries_ = built_in_;
  size_t capacity_ = kBuiltIn;
  size_t count_ = 0;
  volatile bool is_changing_ = false;
};

}  // namespace archmatrix::runtime
