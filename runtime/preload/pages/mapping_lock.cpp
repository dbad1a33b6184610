// mlock and its relatives, which count whole pages against RLIMIT_MEMLOCK.
#include <sys/auxv.h>

#include "runtime/preload/core/profile.h"
#include "runtime/preload/pages/mapping.h"
#include "runtime/preload/pages/mapping_layout.h"
#include "runtime/preload/pages/mapping_list.h"
#include "runtime/preload/pages/mapping_state.h"

namespace archmatrix::runtime {
namespace {

// The guest that asked for MCL_FUTURE; its children do not inherit that.
long process_locking_future = 0;

Range pages_touching(uintptr_t address, size_t length) {
  return Range::pages(round_down(address, page_size()), length + address % page_size());
}

int kernel_lock(Range range, unsigned flags) {
  // QEMU has no mlock2. Locking at once differs only in what is resident.
  return flags == 0 || is_guest() ? kernel_range_call(SYS_mlock, range)
                                  : kernel_range_call(SYS_mlock2, range, flags);
}

size_t readable_bytes(Range range) {
  size_t bytes = 0;
  for (; !range.empty(); range.start += host_page_size()) {
    bytes += is_readable(range.start) ? host_page_size() : 0;
  }
  return bytes;
}

// Whether a lock was refused for the limit, as opposed to taken on memory that cannot be read in.
// Both are ENOMEM; only locked memory refuses to be invalidated.
bool is_over_limit(Range range) {
  const Range last = {range.end - host_page_size(), range.end};
  const Range first = Range::sized(range.start, host_page_size());
  return kernel_range_call(SYS_msync, first, MS_INVALIDATE) != EBUSY ||
         kernel_range_call(SYS_msync, last, MS_INVALIDATE) != EBUSY;
}

int lock_mapped(Range range, unsigned flags) {
  const int error = kernel_lock(range, flags);
  if (error != ENOMEM || is_over_limit(range)) {
    return error;
  }
  // The end of a file, or a neighbour's guard, is no reason to fail its page.
  bool has_gap = false;
  for (Range rest = range; flags == 0 && !rest.empty();) {
    const Range page = Range::page_around(rest.start).within(rest);
    const size_t readable = readable_bytes(page);
    if (readable == 0) {
      return ENOMEM;
    }
    has_gap |= readable < page.size();
    rest.start = page.end;
  }
  return has_gap || flags != 0 ? 0 : ENOMEM;
}

// mlockall does not mind memory that cannot be read in.
int lock_leniently(Range range) {
  const int error = kernel_lock(range, 0);
  return error == ENOMEM && !is_over_limit(range) ? 0 : error;
}

// The host's mlockall would count, and lock, all of QEMU.
int lock_current_in_guest() {
  // QEMU maps the main stack whole, where a kernel maps what has been used.
  constexpr size_t kUsedStack = 128 << 10;
  const uintptr_t stack = round_down(getauxval(AT_RANDOM), real_page_size());
  MappingList list(kAllAddresses);
  for (ListedMapping mapping; list.next(mapping);) {
    Range range = mapping.range;
    if (range.contains(stack)) {
      range = range.within({stack - kUsedStack, stack + kUsedStack});
    }
    const int error = mapping.protection == PROT_NONE ? 0 : lock_leniently(range);
    if (error != 0 && is_mapped(range)) {
      kernel_call(SYS_munlockall);
      return error;
    }
  }
  return 0;
}

}  // namespace

int lock_pages(uintptr_t address, size_t length, unsigned flags) {
  const Range range = pages_touching(address, length);
  if ((flags & ~MLOCK_ONFAULT) != 0) {
    return EINVAL;
  }
  if (range.empty()) {
    return kernel_lock(range, flags);
  }
  return apply_to_mapped(range, AtHole::kStop,
                         [&](Range part) { return lock_mapped(part, flags); });
}

int unlock_pages(uintptr_t address, size_t length) {
  const auto unlock = [](Range part) { return kernel_range_call(SYS_munlock, part); };
  const Range range = pages_touching(address, length);
  return range.empty() ? unlock(range) : apply_to_mapped(range, AtHole::kStop, unlock);
}

int lock_all_pages(int flags) {
  if (!is_guest()) {
    return Placement::from_result(kernel_call(SYS_mlockall, flags)).error;
  }
  if ((flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT)) != 0 || (flags & ~MCL_ONFAULT) == 0) {
    return EINVAL;
  }
  // Locking nothing tells whether the process may lock at all.
  const int error = (flags & MCL_CURRENT) != 0 ? lock_current_in_guest() : kernel_lock({}, 0);
  if (error == 0) {
    const long process = (flags & MCL_FUTURE) != 0 ? kernel_call(SYS_getpid) : 0;
    __atomic_store_n(&process_locking_future, process, __ATOMIC_RELAXED);
  }
  return error;
}

int unlock_all_pages() {
  __atomic_store_n(&process_locking_future, 0, __ATOMIC_RELAXED);
  return Placement::from_result(kernel_call(SYS_munlockall)).error;
}

int lock_if_future(Range range) {
  const long process = __atomic_load_n(&process_locking_future, __ATOMIC_RELAXED);
  if (process == 0 || process != kernel_call(SYS_getpid)) {
    return 0;
  }
  return lock_leniently(range) == 0 ? 0 : EAGAIN;
}

}  // namespace archmatrix::runtime
