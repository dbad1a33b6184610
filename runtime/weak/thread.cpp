#include "runtime/weak/thread.h"

#include <linux/futex.h>
#include <time.h>

#include "runtime/preload/core/journal.h"
#include "runtime/preload/core/kernel.h"

namespace archmatrix::runtime::weak {

constinit thread_local Thread self{};
constinit bool Section::is_running = false;

namespace {

constexpr Time kLastTime = INT32_MAX - 1000;
constexpr timespec kLongestWait{.tv_sec = 0, .tv_nsec = 3'000'000};

alignas(64) constinit bool is_locked = false;
alignas(64) constinit Time current_time = 0;
constinit Time settled_time = 0;
constinit int thread_count = 0;
constinit bool was_interrupted = false;
constinit bool has_given_up = false;

// A waiter spins for about as long as a switch of threads would take, and then naps. It stops
// waiting in the end, as a signal handler may have suspended the holder or jumped away.
bool lock() {
  constexpr int kSpins = 1000;
  constexpr int kMostNaps = 20000;
  Time seen = 0;
  for (int tries = 0; tries < kSpins + kMostNaps; ++tries) {
    if (!__atomic_load_n(&is_locked, __ATOMIC_RELAXED) &&
        !__atomic_exchange_n(&is_locked, true, __ATOMIC_ACQUIRE)) {
      return true;
    }
    if (tries < kSpins) {
      __builtin_ia32_pause();
      continue;
    }
    if (__atomic_load_n(&has_given_up, __ATOMIC_RELAXED)) {
      return false;
    }
    nap(50);
    if (const Time time = __atomic_load_n(&current_time, __ATOMIC_RELAXED); time != seen) {
      seen = time;
      tries = 0;
    }
  }
  Section::give_up("a thread was suspended within an atomic operation");
  return false;
}

void unlock() {
  __atomic_store_n(&is_locked, false, __ATOMIC_RELEASE);
}

void set_inside(bool is_inside) {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  self.is_inside = is_inside;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

}  // namespace

void Section::enter() {
  if (self.is_inside) {
    state_ = State::kInterrupting;
    __atomic_store_n(&was_interrupted, true, __ATOMIC_SEQ_CST);
    return;
  }
  set_inside(true);
  if (!lock()) {
    set_inside(false);
    return;
  }
  state_ = State::kOpen;
  if (self.number == 0) {
    become_thread(next_thread_number(), Clock::all_until(tick()));
  }
  if (__atomic_load_n(&was_interrupted, __ATOMIC_ACQUIRE) &&
      __atomic_exchange_n(&was_interrupted, false, __ATOMIC_SEQ_CST)) {
    settle_everything();
  }
  if (current_time > kLastTime) {
    give_up("it made more than two billion atomic stores");
  }
}

void Section::leave() {
  if (state_ == State::kInterrupting) {
    __atomic_store_n(&was_interrupted, true, __ATOMIC_SEQ_CST);
    return;
  }
  unlock();
  set_inside(false);
}

void Section::wait_while(const int& word, int value) {
  leave();
  state_ = State::kIdle;
  {
    const KeepErrno keep_errno;
    kernel_call(SYS_futex, as_argument(&word), FUTEX_WAIT_PRIVATE, value,
                as_argument(&kLongestWait));
  }
  if (__atomic_load_n(&is_running, __ATOMIC_RELAXED)) {
    enter();
  }
}

void Section::start() {
  if (!__atomic_load_n(&has_given_up, __ATOMIC_RELAXED)) {
    __atomic_store_n(&is_running, true, __ATOMIC_SEQ_CST);
  }
}

void Section::restart_in_child() {
  is_running = false;
  is_locked = false;
  settle_everything();
}

void Section::give_up(const char* reason) {
  __atomic_store_n(&is_running, false, __ATOMIC_SEQ_CST);
  if (!__atomic_exchange_n(&has_given_up, true, __ATOMIC_SEQ_CST)) {
    write_record(Record::kOrdering, {protocol::kUnchecked, reason});
  }
}

void wake(const int& word) {
  const KeepErrno keep_errno;
  kernel_call(SYS_futex, as_argument(&word), FUTEX_WAKE_PRIVATE, 1);
}

Time now() {
  return current_time;
}

Time tick() {
  __atomic_store_n(&current_time, current_time + 1, __ATOMIC_RELAXED);
  return current_time;
}

int next_thread_number() {
  return ++thread_count;
}

void become_thread(int number, const Clock& known) {
  self.number = number;
  // The first thread usually outlives the others, so it has a lane to itself.
  self.lane = number == 1 ? 0 : 1 + number % (kSequentialLane - 1);
  self.known = known;
  self.random = Random(number);
}

const Clock& release_clock() {
  self.known.lanes[self.lane] = tick();
  return self.known;
}

void learn_everything() {
  self.known = Clock::all_until(tick());
}

void settle_everything() {
  settled_time = tick();
}

Time settled_until() {
  return settled_time;
}

}  // namespace archmatrix::runtime::weak
