#include "runtime/ordering/trial.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "runtime/preload/core/journal.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/text.h"
#include "runtime/protocol/variables.h"

namespace archmatrix::runtime {
namespace {

constexpr uint32_t kMostOpportunities = 1 << 16;

constinit uint64_t seed = 1;
constinit bool is_strong = false;
constinit uint32_t opportunities = 0;

// Before the program can change its environment.
[[gnu::constructor(101)]] void read_trial() {
  journal_path();
  if (const char* text = find_variable(environ, protocol::kSeedVariable)) {
    seed = strtoull(text, nullptr, 10);
  }
  is_strong = find_variable(environ, protocol::kStrongVariable) != nullptr;
}

}  // namespace

uint64_t trial_seed() {
  return seed;
}

bool is_strong_trial() {
  return is_strong;
}

void count_opportunity() {
  if (__atomic_load_n(&opportunities, __ATOMIC_RELAXED) >= kMostOpportunities) {
    return;
  }
  const uint32_t count = __atomic_add_fetch(&opportunities, 1, __ATOMIC_RELAXED);
  if ((count & (count - 1)) == 0 && __builtin_ctz(count) % 2 == 0) {
    write_record(Record::kOrdering, {protocol::kOpportunities, NumberText::decimal(count).text()});
  }
}

void nap(long microseconds) {
  const KeepErrno keep_errno;
  const timespec length{.tv_sec = 0, .tv_nsec = microseconds * 1000};
  kernel_call(SYS_nanosleep, as_argument(&length));
}

}  // namespace archmatrix::runtime
