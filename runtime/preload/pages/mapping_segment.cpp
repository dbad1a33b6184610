// shmat and shmdt. A segment is attached over anonymous memory, which fills its last page.
#include <sys/shm.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/page_refusal.h"
#include "runtime/preload/pages/mapping.h"
#include "runtime/preload/pages/mapping_state.h"
#include "runtime/preload/pages/mapping_table.h"

namespace archmatrix::runtime {

ARCHMATRIX_NEXT(libc_shmat, void*, shmat, int, const void*, int);
ARCHMATRIX_NEXT(libc_shmdt, int, shmdt, const void*);

namespace {

// What is left of each attachment, with the address at which it was made.
constinit RangeTable attached_segments;

size_t segment_boundary() {
  const auto boundary = static_cast<size_t>(SHMLBA);
  return boundary > page_size() ? boundary : page_size();
}

Placement reserve_for_segment(uintptr_t address, size_t size, int flags) {
  if (address == 0) {
    return map_aligned(0, size, segment_boundary());
  }
  if ((flags & SHM_RND) != 0) {
    address = round_down(address, segment_boundary());
  }
  const bool is_refused =
      breaks_page_rule("shmat at", address, segment_boundary()) ||
      ((flags & SHM_REMAP) == 0 && claim_range(Range::sized(address, size)) != 0);
  return {address, is_refused ? EINVAL : 0};
}

}  // namespace

void forget_segments(Range range) {
  attached_segments.erase(range);
}

Placement attach_segment(int id, uintptr_t address, int flags) {
  shmid_ds status = {};
  if (shmctl(id, IPC_STAT, &status) != 0) {
    return Placement::failure(errno);
  }
  if (address == 0 && (flags & SHM_REMAP) != 0) {
    return Placement::failure(EINVAL);
  }
  const size_t size = round_up(status.shm_segsz, page_size());
  const Placement reserved = reserve_for_segment(address, size, flags);
  if (reserved.error != 0) {
    return reserved;
  }
  const Range range = Range::sized(reserved.address, size);
  if (round_up(status.shm_segsz, host_page_size()) < size) {
    const int protection = (flags & SHM_RDONLY) != 0 ? PROT_READ : PROT_READ | PROT_WRITE;
    kernel_map_over(Range::page_around(range.end - 1), {protection, MAP_SHARED | MAP_ANONYMOUS});
  }
  const Placement placed =
      Placement::from_result(as_argument(libc_shmat(id, range.pointer(), flags | SHM_REMAP)));
  if (placed.error == 0) {
    note_new_mapping(range);
    attached_segments.assign(range, static_cast<int64_t>(range.start));
  } else if ((flags & SHM_REMAP) == 0) {
    kernel_unmap(range);
  }
  return placed;
}

// Unmapping detaches too, and takes the filling with it in one step.
int detach_segment(uintptr_t address) {
  if (breaks_page_rule("shmdt at", address)) {
    return EINVAL;
  }
  bool was_attached = false;
  attached_segments.for_each({address, UINTPTR_MAX}, [&](RangeTable::Entry entry) {
    if (entry.value == static_cast<int64_t>(address)) {
      was_attached = true;
      unmap_pages(entry.range.start, entry.range.size());
    }
  });
  return was_attached || libc_shmdt(reinterpret_cast<void*>(address)) == 0 ? 0 : errno;
}

}  // namespace archmatrix::runtime
