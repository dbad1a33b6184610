// mprotect, msync and mincore.
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/page_refusal.h"
#include "runtime/preload/pages/mapping.h"
#include "runtime/preload/pages/mapping_file.h"
#include "runtime/preload/pages/mapping_layout.h"
#include "runtime/preload/pages/mapping_tail.h"

namespace archmatrix::runtime {
namespace {

// Code and data that only share a page here never lose a right that they came with.
int protect_keeping_neighbours(Range range, int protection, RangeTable& mixed) {
  while (!range.empty()) {
    const RangeTable::Entry kept = mixed.first_in(range);
    const bool is_kept = !kept.range.empty() && kept.range.start == range.start;
    Range part = is_kept ? kept.range : range;
    if (!is_kept && !kept.range.empty()) {
      part.end = kept.range.start;
    }
    const int rights = protection | (is_kept ? static_cast<int>(kept.value) : 0);
    // A neighbour may be one that cannot be changed, such as the vDSO.
    if (const int error = kernel_range_call(SYS_mprotect, part, rights); error != 0 && !is_kept) {
      return error;
    }
    protect_file_tails(part, rights);
    range.start = part.end;
  }
  return 0;
}

// A page is resident if any part of it is.
class ResidencyReport {
 public:
  ResidencyReport(uintptr_t start, unsigned char* vector) : start_(start), vector_(vector) {}

  void add(Range range, size_t step) {
    while (!range.empty()) {
      const Range part = Range::sized(range.start, range.size() < step ? range.size() : step);
      const Residency residency(part);
      // QEMU 7.2 fails on memory that may not be read, which then counts as absent.
      if (residency.error != 0 && part.size() > real_page_size()) {
        add(part, real_page_size());
      } else {
        fold(part, residency);
      }
      range.start = part.end;
    }
  }

 private:
  void fold(Range part, const Residency& residency) {
    const size_t unit = host_page_size();
    const size_t page = page_size();
    for (size_t index = 0; index < part.size() / unit; ++index) {
      const size_t slot = (part.start + index * unit - start_) / page;
      if (slot == written_) {
        vector_[written_++] = 0;
      }
      vector_[slot] |= residency.pages[index] & 1;
    }
  }

  uintptr_t start_;
  unsigned char* vector_;
  size_t written_ = 0;
};

}  // namespace

int protect_pages(uintptr_t address, size_t length, int protection) {
  if (is_listed_start(address)) {
    return kernel_range_call(SYS_mprotect, listed_range(address, length), protection);
  }
  if (breaks_page_rule("mprotect at", address)) {
    return EINVAL;
  }
  const Range range = Range::pages(address, length);
  if (range.empty()) {
    return length == 0 ? 0 : ENOMEM;
  }
  RangeTable& mixed = find_mixed_pages(range);
  return apply_to_mapped(range, AtHole::kStop, [&](Range part) {
    return protect_keeping_neighbours(part, protection, mixed);
  });
}

int sync_pages(uintptr_t address, size_t length, int flags) {
  if (is_listed_start(address) || (length == 0 && address % page_size() == 0)) {
    return kernel_range_call(SYS_msync, listed_range(address, length), flags);
  }
  if (breaks_page_rule("msync at", address)) {
    return EINVAL;
  }
  const Range range = Range::pages(address, length);
  if (range.empty()) {
    return ENOMEM;
  }
#ifdef __hppa__
  // QEMU 7.2 hands PA-RISC's own numbers to the host. No flags at all mean the same to both.
  const bool is_valid = (flags & ~(MS_SYNC | MS_ASYNC | MS_INVALIDATE)) == 0 &&
                        (flags & (MS_SYNC | MS_ASYNC)) != (MS_SYNC | MS_ASYNC);
  if (!is_valid) {
    return EINVAL;
  }
  flags = 0;
#endif
  uncover_outdated_tails();
  map_waiting_files(range);
  return apply_to_mapped(range, AtHole::kCarryOn,
                         [&](Range part) { return kernel_range_call(SYS_msync, part, flags); });
}

int report_residency(uintptr_t address, size_t length, unsigned char* vector) {
  const bool is_listed = is_listed_start(address);
  if (!is_listed && breaks_page_rule("mincore at", address)) {
    return EINVAL;
  }
  const Range range = is_listed ? Range::sized(address, round_up(length, real_page_size()))
                                : Range::pages(address, length);
  if (range.empty()) {
    return length == 0 ? 0 : ENOMEM;
  }
  if (!is_readable(address_of(vector))) {
    return EFAULT;
  }
  ResidencyReport report(address, vector);
  return apply_to_mapped(range, AtHole::kStop, [&](Range part) {
    report.add(part, Residency::most_bytes());
    return 0;
  });
}

}  // namespace archmatrix::runtime
