#include "runtime/preload/pages/mapping_kernel.h"

#include <linux/futex.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/profile.h"

extern "C" [[gnu::weak, gnu::visibility("default")]] void __tsan_init();

namespace archmatrix::runtime {

ARCHMATRIX_NEXT(watched_mmap, void*, mmap64, void*, size_t, int, int, int, off64_t);
ARCHMATRIX_NEXT(watched_munmap, int, munmap, void*, size_t);

namespace {

// ThreadSanitizer must see addresses change hands, or it reports races between their owners. No
// other library may: tcmalloc's mmap, for one, would come back here through syscall().
bool is_watched_by_sanitizer() {
  return &__tsan_init != nullptr;
}

long word(uint64_t value) {
  return static_cast<long>(value);
}

}  // namespace

Placement Placement::from_result(long result) {
  return result == -1 ? failure(errno) : Placement{static_cast<uintptr_t>(result), 0};
}

Placement kernel_map(uintptr_t address, size_t size, MapRequest request) {
  const auto [protection, flags, file, offset] = request;
  if (is_watched_by_sanitizer()) {
    return Placement::from_result(
        as_argument(watched_mmap(reinterpret_cast<void*>(address), size, protection, flags, file,
                                 static_cast<off64_t>(offset))));
  }
#if defined(SYS_mmap2)
  if (offset / kMmap2Unit > UINT32_MAX) {
    return Placement::failure(EINVAL);
  }
  return Placement::from_result(kernel_call(SYS_mmap2, word(address), word(size), protection, flags,
                                            file, word(offset / kMmap2Unit)));
#elif defined(__s390__)
  const long block[] = {word(address), word(size), protection, flags, file, word(offset)};
  return Placement::from_result(kernel_call(SYS_mmap, as_argument(block)));
#else
  return Placement::from_result(
      kernel_call(SYS_mmap, word(address), word(size), protection, flags, file, word(offset)));
#endif
}

Placement kernel_remap(Range from, size_t size, int flags, uintptr_t to) {
  return Placement::from_result(
      kernel_call(SYS_mremap, word(from.start), word(from.size()), word(size), flags, word(to)));
}

int kernel_unmap(Range range) {
  if (range.empty()) {
    return 0;
  }
  if (is_watched_by_sanitizer()) {
    return watched_munmap(range.pointer(), range.size()) == 0 ? 0 : errno;
  }
  return kernel_range_call(SYS_munmap, range);
}

int kernel_range_call(long number, Range range, long argument) {
  return kernel_call(number, word(range.start), word(range.size()), argument) == -1 ? errno : 0;
}

Placement map_aligned(uintptr_t hint, size_t size, size_t alignment, MapRequest request) {
  if (hint != 0) {
    const Placement hinted = kernel_map(hint, size, request);
    if (hinted.error != 0 || hinted.address % alignment == 0) {
      return hinted;
    }
    kernel_unmap(Range::sized(hinted.address, size));
  }
  const size_t padded_size = size + alignment - real_page_size();
  if (padded_size < size) {
    return Placement::failure(ENOMEM);
  }
  const Placement padded = kernel_map(hint, padded_size, request);
  if (padded.error != 0) {
    return padded;
  }
  const uintptr_t start = round_up(padded.address, alignment);
  kernel_unmap({padded.address, start});
  kernel_unmap({start + size, padded.address + padded_size});
  return {start, 0};
}

int claim_range(Range range) {
  // QEMU 7.2 drops the flag, and takes the address as a hint.
  const Placement placed =
      kernel_map(range.start, range.size(), {.flags = kUnusedMemory | MAP_FIXED_NOREPLACE});
  if (placed.error != 0 || placed.address == range.start) {
    return placed.error;
  }
  kernel_unmap(Range::sized(placed.address, range.size()));
  return EEXIST;
}

bool has_reserved_address_space() {
  return is_guest() && (sizeof(void*) == 4 || profile().address_bits != 0);
}

bool is_mapped(Range range) {
  if (!has_reserved_address_space()) {
    return kernel_range_call(SYS_msync, range, MS_ASYNC) == 0;
  }
  // QEMU's mincore knows the guest's own view, but only of memory that may be read.
  Range rest = range;
  while (!rest.empty()) {
    const size_t step =
        rest.size() < Residency::most_bytes() ? rest.size() : Residency::most_bytes();
    if (Residency(Range::sized(rest.start, step)).error != 0) {
      break;
    }
    rest.start += step;
  }
  if (rest.empty() || range.size() > real_page_size() || range.start == 0) {
    return rest.empty();
  }
  const int claimed = claim_range(range);
  if (claimed == 0) {
    kernel_unmap(range);
  }
  return claimed == EEXIST;
}

bool is_readable(uintptr_t address) {
  // Compares the word and then wakes nobody. QEMU hands the address to the host unread.
  int elsewhere = 0;
  const long result = kernel_call(SYS_futex, word(round_down(address, sizeof(int))),
                                  FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, as_argument(&elsewhere), 0);
  return result != -1 || errno != EFAULT;
}

Residency::Residency(Range range)
    : error(kernel_range_call(SYS_mincore, range, as_argument(pages))) {}

}  // namespace archmatrix::runtime
