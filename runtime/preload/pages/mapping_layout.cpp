#include "runtime/preload/pages/mapping_layout.h"

#include "runtime/preload/pages/mapping_kernel.h"
#include "runtime/preload/pages/mapping_list.h"

namespace archmatrix::runtime {
namespace {

enum PageOrigin { kMappedByProgram, kFoundWhole };

// Saves asking the kernel. Forgetting an entry costs only time.
constinit RangeTable whole_pages;
constinit RangeTable mixed_pages;
bool mappings_were_listed = false;

bool is_known_whole(Range range) {
  const Range known = whole_pages.first_in(range).range;
  return known.start == range.start && known.end == range.end;
}

void record_mixed_page(Range page) {
  if (!mixed_pages.first_in(page).range.empty()) {
    return;  // The first look was before the program changed anything.
  }
  MappingList list(page);
  for (ListedMapping mapping; list.next(mapping);) {
    mixed_pages.assign(mapping.range.within(page), mapping.protection);
  }
}

void survey_pages(Range range) {
  MappingList list(range);
  ListedMapping previous;
  for (ListedMapping mapping; list.next(mapping);) {
    if (mapping.protection == PROT_NONE) {
      continue;
    }
    const Range page = Range::page_around(mapping.range.start);
    if (previous.range.end > page.start && previous.protection != mapping.protection) {
      record_mixed_page(page);
    }
    previous = mapping;
    const Range whole = {round_up(mapping.range.start, page_size()),
                         round_down(mapping.range.end, page_size())};
    whole_pages.assign(whole, kFoundWhole);
  }
}

}  // namespace

void note_whole_pages(Range range) {
  mixed_pages.erase(range);
  whole_pages.assign(range, kMappedByProgram);
}

void forget_layout(Range range) {
  mixed_pages.erase(range);
  whole_pages.erase(range);
}

bool is_programs_own(Range range) {
  const RangeTable::Entry known = whole_pages.first_in(range);
  return known.value == kMappedByProgram && known.range.size() == range.size();
}

void note_mappings_were_listed() {
  __atomic_store_n(&mappings_were_listed, true, __ATOMIC_RELAXED);
}

bool is_listed_start(uintptr_t address) {
  return address % page_size() != 0 && __atomic_load_n(&mappings_were_listed, __ATOMIC_RELAXED) &&
         !is_programs_own(Range::page_around(address)) &&
         listed_mapping_at(address).range.start == address;
}

int apply_to_mapped(Range range, AtHole at_hole, RangeAction action) {
  if (is_known_whole(range) || is_mapped(range)) {
    return action(range);
  }
  Range run = {range.start, range.start};
  for (Range rest = range; !rest.empty(); rest.start += page_size()) {
    bool is_hole = true;
    for (size_t offset = 0; offset < page_size(); offset += real_page_size()) {
      const Range part = Range::sized(rest.start + offset, real_page_size());
      if (is_mapped(part)) {
        is_hole = false;
      } else if (const int error = action(run); error != 0) {
        return error;
      } else {
        run.start = part.end;
      }
      run.end = part.end;
    }
    if (is_hole) {
      // The rest may be too vast to walk.
      if (at_hole == AtHole::kCarryOn) {
        whole_pages.for_each(rest, [&](RangeTable::Entry known) { action(known.range); });
      }
      return ENOMEM;
    }
  }
  return action(run);
}

RangeTable& find_mixed_pages(Range range) {
  if (has_larger_pages() && !is_known_whole(range)) {
    survey_pages(range);
  }
  return mixed_pages;
}

}  // namespace archmatrix::runtime
