// madvise. QEMU 7.2 ignores all advice but MADV_DONTNEED, so a guest acts on the rest of what
// changes memory's contents by itself.
#include <pthread.h>

#include "runtime/preload/core/page_refusal.h"
#include "runtime/preload/core/profile.h"
#include "runtime/preload/pages/mapping.h"
#include "runtime/preload/pages/mapping_layout.h"
#include "runtime/preload/pages/mapping_list.h"
#include "runtime/preload/pages/mapping_state.h"
#include "runtime/preload/pages/mapping_tail.h"

namespace archmatrix::runtime {
namespace {

constinit RangeTable wiped_on_fork;
constinit RangeTable dropped_on_fork;

// Those of Linux 6.1. PA-RISC has its own numbers from MADV_MERGEABLE on.
bool is_known_advice(int advice) {
  constexpr int kCollapse = 25;
  return (advice >= MADV_NORMAL && advice <= MADV_DONTNEED) ||
         (advice >= MADV_FREE && advice <= kCollapse) ||
         (advice >= MADV_MERGEABLE && advice <= MADV_KEEPONFORK);
}

bool loses_contents(int advice) {
  return advice == MADV_DONTNEED || advice == MADV_FREE || advice == MADV_WIPEONFORK ||
         advice == MADV_DONTFORK;
}

int discard_in_guest(Range range) {
  const int error = kernel_range_call(SYS_madvise, range, MADV_DONTNEED);
  if (error != 0 || is_programs_own(range) ||
      (Residency(Range::sized(range.start, real_page_size())).pages[0] & 1) == 0) {
    return error;
  }
  // QEMU passes over the static data that its own loader mapped.
  MappingList list(range);
  for (ListedMapping mapping; list.next(mapping);) {
    if (!mapping.has_file) {
      kernel_map_over(mapping.range.within(range), {mapping.protection, kPrivateMemory});
    }
  }
  return 0;
}

int remove_in_guest(Range range) {
  MappingList list(range);
  for (ListedMapping mapping; list.next(mapping);) {
    if (!mapping.is_shared || (mapping.protection & PROT_WRITE) == 0) {
      return mapping.has_file ? EACCES : EINVAL;
    }
    for (Range rest = mapping.range.within(range); !rest.empty() && is_readable(rest.start);
         rest.start += host_page_size()) {
      __builtin_memset(rest.pointer(), 0, host_page_size());
    }
  }
  return 0;
}

int wipe_on_fork_in_guest(Range range) {
  MappingList list(range);
  for (ListedMapping mapping; list.next(mapping);) {
    if (mapping.has_file) {
      return EINVAL;
    }
  }
  wiped_on_fork.assign(range, 0);
  return 0;
}

int advise_in_guest(Range range, int advice) {
  switch (advice) {
    case MADV_DONTNEED:
      return discard_in_guest(range);
    case MADV_REMOVE:
      return remove_in_guest(range);
    case MADV_WIPEONFORK:
      return wipe_on_fork_in_guest(range);
    case MADV_KEEPONFORK:
      wiped_on_fork.erase(range);
      return 0;
    case MADV_DONTFORK:
      dropped_on_fork.assign(range, 0);
      return 0;
    case MADV_DOFORK:
      dropped_on_fork.erase(range);
      return 0;
    default:
      return kernel_range_call(SYS_madvise, range, advice);
  }
}

int advise_mapped(Range range, int advice) {
  if (advice == MADV_DONTNEED || advice == MADV_REMOVE) {
    uncover_file_tails(range);
  }
  return is_guest() ? advise_in_guest(range, advice)
                    : kernel_range_call(SYS_madvise, range, advice);
}

// A page that holds both code and data is nobody's to give up.
int advise_sparing_neighbours(Range range, int advice) {
  RangeTable& mixed = find_mixed_pages(range);
  while (!range.empty()) {
    const Range spared = mixed.first_in(range).range;
    const Range part = {range.start, spared.empty() ? range.end : spared.start};
    if (const int error = part.empty() ? 0 : advise_mapped(part, advice); error != 0) {
      return error;
    }
    range.start = spared.empty() ? range.end : spared.end;
  }
  return 0;
}

void follow_fork_advice() {
  const KeepErrno keep_errno;
  dropped_on_fork.for_each(kAllAddresses, [](RangeTable::Entry entry) {
    unmap_pages(entry.range.start, entry.range.size());
  });
  wiped_on_fork.for_each(kAllAddresses,
                         [](RangeTable::Entry entry) { discard_in_guest(entry.range); });
}

[[gnu::constructor(102)]] void notice_forks_for_advice() {
  if (is_guest()) {
    pthread_atfork(nullptr, nullptr, follow_fork_advice);
  }
}

void carry_mark(RangeTable& table, uintptr_t from, Range to) {
  if (!table.first_in(Range::sized(from, 1)).range.empty()) {
    table.assign(to, 0);
  }
}

}  // namespace

void forget_fork_advice(Range range) {
  wiped_on_fork.erase(range);
  dropped_on_fork.erase(range);
}

void carry_fork_advice(uintptr_t from, Range to) {
  carry_mark(wiped_on_fork, from, to);
  carry_mark(dropped_on_fork, from, to);
}

int advise_pages(uintptr_t address, size_t length, int advice) {
  if (is_guest() && !is_known_advice(advice)) {
    return EINVAL;
  }
  if (is_listed_start(address) || (length == 0 && address % page_size() == 0)) {
    return kernel_range_call(SYS_madvise, listed_range(address, length), advice);
  }
  const Range range = Range::pages(address, length);
  if (breaks_page_rule("madvise at", address) || range.empty()) {
    return EINVAL;
  }
  return apply_to_mapped(range, AtHole::kCarryOn, [&](Range part) {
    return loses_contents(advice) ? advise_sparing_neighbours(part, advice)
                                  : advise_mapped(part, advice);
  });
}

}  // namespace archmatrix::runtime
