#include "runtime/preload/pages/mapping_table.h"

#include "runtime/preload/pages/mapping_kernel.h"

namespace archmatrix::runtime {
namespace {

// Not memmove, which ThreadSanitizer watches without knowing of the table's mutex.
void move_entries(RangeTable::Entry* to, const RangeTable::Entry* from, size_t count) {
  for (size_t done = 0; to != from && done < count; ++done) {
    const size_t index = to < from ? done : count - 1 - done;
    to[index] = from[index];
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
  }
}

}  // namespace

void RangeTable::assign(Range range, int64_t value) {
  replace(range, &value);
}

void RangeTable::erase(Range range) {
  if (!empty()) {
    replace(range, nullptr);
  }
}

RangeTable::Entry RangeTable::first_in(Range range) {
  if (empty() || range.empty()) {
    return {};
  }
  const MappingMutex::Held held(mutex_);
  recover(held);
  const size_t index = first_ending_after(range.start);
  if (index == count_) {
    return {};
  }
  return {entries_[index].range.within(range), entries_[index].value};
}

void RangeTable::replace(Range range, const int64_t* value) {
  if (range.empty()) {
    return;
  }
  const MappingMutex::Held held(mutex_);
  recover(held);
  // The entries from `first` up to `last` overlap or touch the range.
  const size_t first = range.start == 0 ? 0 : first_ending_after(range.start - 1);
  size_t last = first;
  while (last < count_ && entries_[last].range.start <= range.end) {
    ++last;
  }
  Entry pieces[3];
  size_t piece_count = 0;
  const auto add = [&](Range piece, int64_t piece_value) {
    if (piece.empty()) {
      return;
    }
    if (value != nullptr && piece_count > 0 && pieces[piece_count - 1].value == piece_value) {
      pieces[piece_count - 1].range.end = piece.end;
    } else {
      pieces[piece_count++] = {piece, piece_value};
    }
  };
  if (first < last) {
    add({entries_[first].range.start, range.start}, entries_[first].value);
  }
  if (value != nullptr) {
    add(range, *value);
  }
  if (first < last) {
    add({range.end, entries_[last - 1].range.end}, entries_[last - 1].value);
  }
  is_changing_ = true;
  if (!make_room(count_ - (last - first) + piece_count)) {
    piece_count = 0;
  }
  move_entries(entries_ + first + piece_count, entries_ + last, count_ - last);
  move_entries(entries_ + first, pieces, piece_count);
  __atomic_store_n(&count_, count_ - (last - first) + piece_count, __ATOMIC_RELEASE);
  is_changing_ = false;
}

void RangeTable::recover(const MappingMutex::Held& held) {
  if (held.was_abandoned() && is_changing_) {
    entries_ = built_in_;
    capacity_ = kBuiltIn;
    count_ = 0;
    is_changing_ = false;
  }
}

bool RangeTable::make_room(size_t count) {
  if (count <= capacity_) {
    return true;
  }
  // Too large for the holes that programs leave and then count on; untouched pages cost nothing.
  constexpr size_t kGrowth = 16;
  constexpr size_t kFirstSize = 1 << 20;
  const size_t size = entries_ == built_in_ ? kFirstSize : capacity_ * sizeof(Entry) * kGrowth;
  const Placement larger = kernel_map(0, size, {.protection = PROT_READ | PROT_WRITE});
  if (larger.error != 0) {
    return false;
  }
  auto* moved = reinterpret_cast<Entry*>(larger.address);
  move_entries(moved, entries_, count_);
  if (entries_ != built_in_) {
    kernel_unmap(Range::sized(address_of(entries_), capacity_ * sizeof(Entry)));
  }
  entries_ = moved;
  capacity_ = size / sizeof(Entry);
  return true;
}

size_t RangeTable::first_ending_after(uintptr_t address) const {
  size_t low = 0;
  size_t high = count_;
  while (low < high) {
    const size_t middle = low + (high - low) / 2;
    if (entries_[middle].range.end > address) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

}  // namespace archmatrix::runtime
