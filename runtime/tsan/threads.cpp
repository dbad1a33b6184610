// Also holds the calls that ThreadSanitizer misses or fakes.
#include "runtime/tsan/threads.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>

#include <atomic>

#include "runtime/ordering/blind_spots.h"
#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/kernel.h"

namespace archmatrix::runtime::tsan {
namespace {

constexpr int kPerturbedThreads = 16;
constexpr int kPerturbedSteps = 4;
constexpr long kLongestNapMicroseconds = 2000;
// The sanitizer needs to see a race only once, so each operation counts for many.
constexpr int kWeightOfOperation = 16;

struct Perturbation {
  int number;
  int steps;
  Random random;
};

constinit std::atomic<bool> has_threads = false;
constinit std::atomic<int> thread_count = 0;
constinit bool is_threaded_child = false;
[[gnu::tls_model("initial-exec")]] constinit thread_local Perturbation own{};

[[gnu::constructor]] void watch_forks() {
  pthread_atfork(nullptr, nullptr, [] { is_threaded_child = has_threads; });
}

timespec in_real_time(clockid_t clock, const timespec& deadline) {
  constexpr long kSecond = 1'000'000'000;
  timespec given{};
  timespec real{};
  clock_gettime(clock, &given);
  clock_gettime(CLOCK_REALTIME, &real);
  const long nanoseconds = deadline.tv_nsec - given.tv_nsec + real.tv_nsec + kSecond;
  return {deadline.tv_sec - given.tv_sec + real.tv_sec - 1 + nanoseconds / kSecond,
          nanoseconds % kSecond};
}

// glibc would reuse the stack, and so the identity, of a thread that the fork left behind. The
// sanitizer still has that one on its books, and would abort. The result is not to be destroyed.
pthread_attr_t with_fresh_stack(const pthread_attr_t* given) {
  constexpr size_t kRoomForSanitizer = 2 << 20;
  pthread_attr_t attributes;
  if (given != nullptr) {
    attributes = *given;
  } else {
    pthread_attr_init(&attributes);
  }
  void* stack = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &stack, &size);
  const bool has_stack = reinterpret_cast<uintptr_t>(stack) + size != 0;
  pthread_attr_getstacksize(&attributes, &size);
  size += kRoomForSanitizer;
  if (!has_stack) {
    stack = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }
  if (!has_stack && stack != MAP_FAILED) {
    pthread_attr_setstack(&attributes, stack, size);
  }
  return attributes;
}

}  // namespace

void perturb_schedule(Order order) {
  if (!has_threads.load(std::memory_order_relaxed)) {
    return;
  }
  for (int count = 0; order.is_relaxed() && count < kWeightOfOperation; ++count) {
    count_opportunity();
  }
  if (own.steps >= kPerturbedSteps) {
    return;
  }
  if (own.steps++ == 0) {
    own.number = ++thread_count;
    own.random = Random(own.number);
  }
  if (own.number <= kPerturbedThreads && own.random.one_in(own.steps == 1 ? 2 : 4)) {
    nap(own.random.below(kLongestNapMicroseconds));
  }
}

bool is_child_of_threaded_fork() {
  return is_threaded_child;
}

ARCHMATRIX_INTERPOSE(int, pthread_create, pthread_t* thread, const pthread_attr_t* attributes,
                     void* (*body)(void*), void* argument) {
  survey_libraries();
  has_threads = true;
  if (is_threaded_child) {
    const pthread_attr_t fresh = with_fresh_stack(attributes);
    return next_pthread_create(thread, &fresh, body, argument);
  }
  return next_pthread_create(thread, attributes, body, argument);
}

ARCHMATRIX_REPLACE(int, pthread_mutex_clocklock, pthread_mutex_t* mutex, clockid_t clock,
                   const timespec* deadline) {
  const timespec real = in_real_time(clock, *deadline);
  return pthread_mutex_timedlock(mutex, &real);
}

ARCHMATRIX_REPLACE(int, pthread_rwlock_clockrdlock, pthread_rwlock_t* lock, clockid_t clock,
                   const timespec* deadline) {
  const timespec real = in_real_time(clock, *deadline);
  return pthread_rwlock_timedrdlock(lock, &real);
}

ARCHMATRIX_REPLACE(int, pthread_rwlock_clockwrlock, pthread_rwlock_t* lock, clockid_t clock,
                   const timespec* deadline) {
  const timespec real = in_real_time(clock, *deadline);
  return pthread_rwlock_timedwrlock(lock, &real);
}

ARCHMATRIX_REPLACE(int, sem_clockwait, sem_t* semaphore, clockid_t clock,
                   const timespec* deadline) {
  const timespec real = in_real_time(clock, *deadline);
  return sem_timedwait(semaphore, &real);
}

ARCHMATRIX_REPLACE(int, pthread_clockjoin_np, pthread_t thread, void** result, clockid_t clock,
                   const timespec* deadline) {
  const timespec real = in_real_time(clock, *deadline);
  return pthread_timedjoin_np(thread, result, &real);
}

// The sanitizer's own succeed without locking anything.
ARCHMATRIX_REPLACE(int, mlock, const void* start, size_t size) {
  return static_cast<int>(kernel_call(SYS_mlock, as_argument(start), static_cast<long>(size)));
}

ARCHMATRIX_REPLACE(int, munlock, const void* start, size_t size) {
  return static_cast<int>(kernel_call(SYS_munlock, as_argument(start), static_cast<long>(size)));
}

}  // namespace archmatrix::runtime::tsan
