#include "runtime/preload/pages/mapping_file.h"

#ifdef __sparc__

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "runtime/preload/pages/mapping_list.h"
#include "runtime/preload/pages/mapping_table.h"

namespace archmatrix::runtime {
namespace {

// For each waiting range: a descriptor of the runtime's own, the flags, and offset minus address.
constinit RangeTable waiting_descriptors;
constinit RangeTable waiting_flags;
constinit RangeTable waiting_offsets;
constinit MappingMutex waiting_mutex;

// Maps the one host page that QEMU gets right, and stretches it with mremap, which QEMU passes on.
Placement stretch_file_over(Range range, MapRequest request, uint64_t file_size) {
  const uint64_t last_page = (file_size - 1) / page_size() * page_size();
  const uint64_t lead = request.offset > last_page ? request.offset - last_page : 0;
  if (lead > SIZE_MAX - range.size()) {
    return Placement::failure(ENOMEM);
  }
  request.offset -= lead;
  request.flags &= ~MAP_FIXED;
  const Placement seed = kernel_map(0, real_page_size(), request);
  if (seed.error != 0) {
    return seed;
  }
  Placement placed = kernel_map(0, lead + range.size(), {});
  if (placed.error == 0) {
    const Range stretched = Range::sized(placed.address, lead + range.size());
    const Range wanted = {stretched.end - range.size(), stretched.end};
    placed = kernel_move(Range::sized(seed.address, host_page_size()), stretched);
    kernel_unmap(Range::sized(seed.address, real_page_size()));
    if (placed.error == 0) {
      placed = kernel_move(wanted, range);
    }
    kernel_unmap({stretched.start, placed.error == 0 ? wanted.start : stretched.end});
  } else {
    kernel_unmap(Range::sized(seed.address, real_page_size()));
  }
  return placed;
}

// A mapping of a private file, which is then emptied.
Placement map_placeholder_over(Range range, int protection) {
  const int file =
      static_cast<int>(kernel_call(SYS_memfd_create, as_argument("empty"), MFD_CLOEXEC));
  Placement placed = Placement::from_result(file < 0 ? -1 : kernel_call(SYS_ftruncate, file, 1));
  if (placed.error == 0) {
    placed = stretch_file_over(range, {protection, MAP_SHARED, file, 0}, 1);
  }
  kernel_call(SYS_ftruncate, file, 0);
  kernel_call(SYS_close, file);
  return placed;
}

void note_waiting(Range range, int64_t descriptor, int64_t flags, int64_t offset) {
  waiting_flags.assign(range, flags);
  waiting_offsets.assign(range, offset - static_cast<int64_t>(range.start));
  waiting_descriptors.assign(range, descriptor);
}

int64_t waiting_value(RangeTable& table, uintptr_t address) {
  return table.first_in(Range::sized(address, 1)).value;
}

int64_t waiting_offset(uintptr_t address) {
  return waiting_value(waiting_offsets, address) + static_cast<int64_t>(address);
}

void stop_waiting(RangeTable::Entry entry) {
  waiting_descriptors.erase(entry.range);
  waiting_flags.erase(entry.range);
  waiting_offsets.erase(entry.range);
  bool is_needed = false;
  waiting_descriptors.for_each(
      kAllAddresses, [&](RangeTable::Entry other) { is_needed |= other.value == entry.value; });
  if (!is_needed) {
    kernel_call(SYS_close, static_cast<long>(entry.value));
  }
}

Placement wait_for_file(Range range, MapRequest request) {
  // Out of the way of the numbers that a program expects its next descriptors to get.
  constexpr long kHighDescriptor = 512;
  const long access = kernel_call(SYS_fcntl, request.file, F_GETFL) & O_ACCMODE;
  const bool writes = (request.flags & MAP_SHARED) != 0 && (request.protection & PROT_WRITE) != 0;
  if (access == O_WRONLY || (writes && access != O_RDWR)) {
    return Placement::failure(EACCES);
  }
  const long kept = kernel_call(SYS_fcntl, request.file, F_DUPFD_CLOEXEC, kHighDescriptor);
  if (kept < 0) {
    return Placement::failure(ENOMEM);
  }
  const Placement placed = map_placeholder_over(range, request.protection);
  if (placed.error != 0) {
    kernel_call(SYS_close, kept);
    return placed;
  }
  const MappingMutex::Held held(waiting_mutex);
  note_waiting(range, kept, request.flags, static_cast<int64_t>(request.offset));
  return placed;
}

bool map_if_grown(RangeTable::Entry entry) {
  const int file = static_cast<int>(entry.value);
  struct stat64 status = {};
  if (fstat64(file, &status) != 0 || status.st_size == 0) {
    return false;
  }
  // The program may have protected or moved parts of the placeholder since.
  MappingList list(entry.range);
  for (ListedMapping mapping; list.next(mapping);) {
    const Range part = mapping.range.within(entry.range);
    const MapRequest request = {mapping.protection,
                                static_cast<int>(waiting_value(waiting_flags, part.start)), file,
                                static_cast<uint64_t>(waiting_offset(part.start))};
    stretch_file_over(part, request, status.st_size);
  }
  stop_waiting(entry);
  return true;
}

}  // namespace

Placement map_file_over(Range range, MapRequest request) {
  struct stat64 status = {};
  if ((request.flags & MAP_ANONYMOUS) != 0 || fstat64(request.file, &status) != 0) {
    return kernel_map_over(range, request);
  }
  if (S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 5)) {  // /dev/zero
    return kernel_map_over(range, {request.protection, request.flags | MAP_ANONYMOUS});
  }
  const auto size = static_cast<uint64_t>(status.st_size);
  if (!S_ISREG(status.st_mode) || request.offset + range.size() <= size) {
    return kernel_map_over(range, request);
  }
  return size == 0 ? wait_for_file(range, request) : stretch_file_over(range, request, size);
}

bool map_waiting_files(Range range) {
  bool has_mapped = false;
  if (!waiting_descriptors.empty()) {
    const MappingMutex::Held held(waiting_mutex);
    waiting_descriptors.for_each(
        range, [&](RangeTable::Entry entry) { has_mapped |= map_if_grown(entry); });
  }
  return has_mapped;
}

void carry_waiting_file(uintptr_t from, Range to) {
  const MappingMutex::Held held(waiting_mutex);
  const RangeTable::Entry entry = waiting_descriptors.first_in(Range::sized(from, 1));
  if (!entry.range.empty()) {
    note_waiting(to, entry.value, waiting_value(waiting_flags, from), waiting_offset(from));
  }
}

void forget_waiting_files(Range range) {
  if (!waiting_descriptors.empty()) {
    const MappingMutex::Held held(waiting_mutex);
    waiting_descriptors.for_each(range, stop_waiting);
  }
}

}  // namespace archmatrix::runtime

#else

namespace archmatrix::runtime {

Placement map_file_over(Range range, MapRequest request) {
  return kernel_map_over(range, request);
}

bool map_waiting_files(Range /*range*/) {
  return false;
}

void carry_waiting_file(uintptr_t /*from*/, Range /*to*/) {}

void forget_waiting_files(Range /*range*/) {}

}  // namespace archmatrix::runtime

#endif
