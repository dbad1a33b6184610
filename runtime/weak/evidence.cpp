#include "runtime/weak/evidence.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>

#include "runtime/preload/core/journal.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/newer_libc.h"
#include "runtime/preload/core/text.h"

namespace archmatrix::runtime::weak {
namespace {

constexpr size_t kMostPlaces = 509;

constinit uintptr_t told[kMostPlaces]{};
char program_path[PATH_MAX];

[[gnu::constructor]] void find_program_path() {
  const KeepErrno keep_errno;
  read_link("/proc/self/exe", program_path, sizeof program_path);
}

bool is_news(uintptr_t key) {
  constexpr size_t kProbes = 8;
  for (size_t probe = 0; probe < kProbes; ++probe) {
    uintptr_t found = 0;
    if (__atomic_compare_exchange_n(&told[(key + probe) % kMostPlaces], &found, key, false,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
      return true;
    }
    if (found == key) {
      break;
    }
  }
  return false;
}

// The call before a return address, as a file and an address within it.
struct Place {
  explicit Place(const void* return_address) {
    if (const link_map* module = runtime::module_at(return_address)) {
      const link_map& map = *module;
      file = *map.l_name == '\0' ? program_path : map.l_name;
      address =
          NumberText::hexadecimal(reinterpret_cast<uintptr_t>(return_address) - map.l_addr - 1);
    }
  }

  const char* file = "";
  NumberText address = NumberText::hexadecimal(0);
};

NumberText value_text(Widest value) {
  constexpr uint64_t kLargestDecimal = 1 << 24;
  const auto low = static_cast<uint64_t>(value);
  return low < kLargestDecimal ? NumberText::decimal(static_cast<long>(low))
                               : NumberText::hexadecimal(low);
}

}  // namespace

void record_stale_load(Site load, Widest value, const Store& missed, Suspicion suspicion) {
  const int rank = static_cast<int>(suspicion);
  if (!is_news((load.key() * 1'000'003 + missed.site.key()) * 3 + rank)) {
    return;
  }
  const Place places[] = {Place(load.code), Place(load.caller), Place(missed.site.code),
                          Place(missed.site.caller)};
  write_record(
      Record::kOrdering,
      {protocol::kStaleLoad, NumberText::decimal(rank).text(),
       NumberText::decimal(self.number).text(), value_text(value).text(), places[0].file,
       places[0].address.text(), places[1].file, places[1].address.text(),
       NumberText::decimal(missed.thread).text(), value_text(missed.value).text(), places[2].file,
       places[2].address.text(), places[3].file, places[3].address.text()});
}

void record_spurious_failure(Site exchange) {
  if (is_news(exchange.key())) {
    const Place places[] = {Place(exchange.code), Place(exchange.caller)};
    write_record(Record::kOrdering,
                 {protocol::kSpuriousFailure, places[0].file, places[0].address.text(),
                  places[1].file, places[1].address.text()});
  }
}

}  // namespace archmatrix::runtime::weak
