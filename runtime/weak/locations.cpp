#include "runtime/weak/locations.h"

#include <sys/mman.h>

#include "runtime/preload/core/kernel.h"
#include "runtime/weak/shared_memory.h"

namespace archmatrix::runtime::weak {
namespace {

// All locations within one granule fall in one set, so that overlapping ones meet.
constexpr uintptr_t kGranule = 16;
constexpr size_t kSets = 512;
constexpr size_t kWays = 8;

struct Set {
  uintptr_t addresses[kWays];  // 0: free
  uint8_t sizes[kWays];
  // No store that was pushed out of this set is later.
  Time evicted_until;
  uint32_t next_victim;
};

struct Table {
  Set sets[kSets];
  Location locations[kSets][kWays];
};

constinit Table* table = nullptr;

size_t set_of(uintptr_t address) {
  const uintptr_t granule = address / kGranule;
  return (granule + granule / kSets * 37) % kSets;
}

void set_address(Set& set, size_t way, uintptr_t address) {
  __atomic_store_n(&set.addresses[way], address, __ATOMIC_RELAXED);
}

void evict(size_t index, size_t way) {
  Set& set = table->sets[index];
  const Time last = table->locations[index][way].at_age(0).time;
  set.evicted_until = last > set.evicted_until ? last : set.evicted_until;
  set_address(set, way, 0);
}

// Nobody can read an older value than this one. Whoever acquires it learns all until `released`.
void begin_history(Location& location, Widest value, Time released) {
  location.count = 0;
  location.append() = {.released = Clock::all_until(released),
                       .first_seen = Clock::all_until(0),
                       .value = value,
                       .site = {},
                       .time = released,
                       .milliseconds = 0,
                       .thread = 0,
                       .lane = kSequentialLane,
                       .releasing_lanes = UINT32_MAX};
}

Location& add_location(size_t index, uintptr_t address, size_t size, Widest actual) {
  Set& set = table->sets[index];
  size_t chosen = kWays;
  for (size_t way = 0; way < kWays; ++way) {
    const uintptr_t other = set.addresses[way];
    if (other != 0 && other < address + size && address < other + set.sizes[way]) {
      evict(index, way);
    }
    chosen = set.addresses[way] == 0 ? way : chosen;
  }
  if (chosen == kWays) {
    chosen = set.next_victim++ % kWays;
    evict(index, chosen);
  }
  set_address(set, chosen, address);
  set.sizes[chosen] = static_cast<uint8_t>(size);
  Location& location = table->locations[index][chosen];
  location.accessing_lanes = 0;
  location.was_loaded = false;
  location.was_weakly_ordered = false;
  // A zero is taken for initialisation. Any other value may be a release by libstdc++.
  begin_history(location, actual, actual == 0 ? set.evicted_until : tick());
  return location;
}

template <typename Visit>
void for_each_within(uintptr_t start, size_t size, const Visit& visit) {
  if (__atomic_load_n(&table, __ATOMIC_ACQUIRE) == nullptr) {
    return;
  }
  const size_t granules = (start % kGranule + size + kGranule - 1) / kGranule;
  const bool is_large = granules >= kSets;
  for (size_t step = 0; step < (is_large ? kSets : granules); ++step) {
    Set& set = table->sets[is_large ? step : set_of(start + step * kGranule)];
    for (size_t way = 0; way < kWays; ++way) {
      if (__atomic_load_n(&set.addresses[way], __ATOMIC_RELAXED) - start < size) {
        visit(set, way);
      }
    }
  }
}

}  // namespace

Store& Location::append() {
  newest = (newest + 1) % kDepth;
  count += count < kDepth ? 1 : 0;
  return stores[newest];
}

bool reserve_locations() {
  if (__atomic_load_n(&table, __ATOMIC_ACQUIRE) != nullptr) {
    return true;
  }
  const KeepErrno keep_errno;
  const long address = kernel_call(SYS_mmap, 0, sizeof(Table), PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address != -1) {
    __atomic_store_n(&table, reinterpret_cast<Table*>(address), __ATOMIC_RELEASE);
  }
  return address != -1;
}

Location* find_location(uintptr_t address, size_t size, Widest actual) {
  if (address % kGranule + size > kGranule || is_shared_with_others(address)) {
    return nullptr;
  }
  const size_t index = set_of(address);
  const Set& set = table->sets[index];
  for (size_t way = 0; way < kWays; ++way) {
    if (set.addresses[way] == address && set.sizes[way] == size) {
      Location& location = table->locations[index][way];
      if (location.at_age(0).value != actual) {
        begin_history(location, actual, tick());
      }
      return &location;
    }
  }
  return &add_location(index, address, size, actual);
}

void drop_older_stores(uintptr_t address) {
  // The word may be half of a wider location.
  for_each_within(address - address % kGranule, kGranule, [=](Set& set, size_t way) {
    if (set.addresses[way] < address + sizeof(uint32_t) &&
        address < set.addresses[way] + set.sizes[way]) {
      table->locations[set_of(address)][way].count = 1;
    }
  });
}

bool holds_any(uintptr_t start, size_t size) {
  bool holds = false;
  for_each_within(start, size, [&](Set& /*set*/, size_t /*way*/) { holds = true; });
  return holds;
}

void forget_locations(uintptr_t start, size_t size) {
  for_each_within(start, size, [](Set& set, size_t way) { set_address(set, way, 0); });
}

}  // namespace archmatrix::runtime::weak
