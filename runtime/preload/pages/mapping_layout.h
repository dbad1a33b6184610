// The loader and libc lay memory out in real pages, so one of the target's larger pages may be
// partly unmapped, or hold both code and data. No real kernel has such a page. This keeps calls
// that round to the target's pages from failing on it, or from harming the neighbours.
#pragma once

#include "runtime/preload/core/page_size.h"
#include "runtime/preload/pages/mapping_table.h"

namespace archmatrix::runtime {

// The program has mapped `range` itself, so its pages are whole.
void note_whole_pages(Range range);
void forget_layout(Range range);
bool is_programs_own(Range range);

// The program has opened a list of its mappings, where a real kernel shows only whole pages.
void note_mappings_were_listed();

// Whether the program can have found `address`, which is inside a page, as the start of a mapping.
bool is_listed_start(uintptr_t address);

// A range that begins at such an address, as the kernel or QEMU will take it.
inline Range listed_range(uintptr_t address, size_t length) {
  return {round_down(address, real_page_size()), address + length};
}

// Something to do to a range, returning zero or an errno value. Refers to a callable; does not own
// it.
class RangeAction {
 public:
  template <typename Callable>
  RangeAction(const Callable& callable)
      : callable_(&callable), call_([](const void* erased, Range range) -> int {
          return (*static_cast<const Callable*>(erased))(range);
        }) {}

  int operator()(Range range) const { return range.empty() ? 0 : call_(callable_, range); }

 private:
  const void* callable_;
  int (*call_)(const void*, Range);
};

enum class AtHole { kStop, kCarryOn };

// Applies `action` to what is mapped of `range`. ENOMEM if a whole page is not.
int apply_to_mapped(Range range, AtHole at_hole, RangeAction action);

// The parts of pages in `range` that share their page with memory of another protection, each with
// the protection that it must keep.
RangeTable& find_mixed_pages(Range range);

}  // namespace archmatrix::runtime
