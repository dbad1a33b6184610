#include "runtime/preload/pages/mapping_mutex.h"

#include <pthread.h>
#include <time.h>

#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/page_size.h"

namespace archmatrix::runtime {
namespace {

// A process that fork() made, which is thus known not to share its memory.
long forked_process = 0;

[[gnu::constructor(101)]] void notice_forks_for_mutexes() {
  if (has_mapping_rules()) {
    pthread_atfork(nullptr, nullptr, [] { forked_process = kernel_call(SYS_getpid); });
  }
}

}  // namespace

MappingMutex::Held::Held(MappingMutex& mutex) : mutex_(mutex) {
  // The holder may be a live thread of a vfork's parent, so another process is given some time.
  constexpr int kPatience = 2000;
  constexpr timespec kPause = {0, 50'000};
  static constexpr unsigned long long kAllSignals[] = {~0ULL, ~0ULL};
  kernel_call(SYS_rt_sigprocmask, SIG_BLOCK, as_argument(kAllSignals),
              as_argument(earlier_signals_), sizeof(earlier_signals_));
  const long self = kernel_call(SYS_getpid);
  long holder = 0;
  for (int waits = 0; !__atomic_compare_exchange_n(&mutex_.holding_process_, &holder, self, false,
                                                   __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
       ++waits) {
    const bool is_gone = holder != self && (forked_process == self || waits > kPatience);
    if (!is_gone) {
      holder = 0;
      kernel_call(SYS_nanosleep, as_argument(&kPause));
    }
  }
  was_abandoned_ = holder != 0;
}

MappingMutex::Held::~Held() {
  __atomic_store_n(&mutex_.holding_process_, 0, __ATOMIC_RELEASE);
  kernel_call(SYS_rt_sigprocmask, SIG_SETMASK, as_argument(earlier_signals_), 0,
              sizeof(earlier_signals_));
}

}  // namespace archmatrix::runtime
