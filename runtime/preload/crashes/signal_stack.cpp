#include "runtime/preload/crashes/signal_stack.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/profile.h"
#include "runtime/preload/pages/page_threads.h"

namespace archmatrix::runtime {

ARCHMATRIX_NEXT(libc_sigaltstack, int, sigaltstack, const stack_t*, stack_t*);
ARCHMATRIX_NEXT(map_signal_stack, void*, mmap, void*, size_t, int, int, int, off_t);

namespace {

// A handler of the program's that asks for SA_ONSTACK, and has no stack of its own, runs here too.
constexpr size_t kSignalStackSize = 128 * 1024;

alignas(64) char main_signal_stack[kSignalStackSize];
[[gnu::tls_model("initial-exec")]] thread_local void* spare_signal_stack;
pthread_key_t signal_stack_key;
bool has_signal_stack_key = false;

void set_signal_stack(void* start, int flags) {
  stack_t stack = {};
  stack.ss_sp = start;
  stack.ss_size = kSignalStackSize;
  stack.ss_flags = flags;
  libc_sigaltstack(&stack, nullptr);
}

// Null if there is none.
void* current_signal_stack() {
  stack_t stack = {};
  libc_sigaltstack(nullptr, &stack);
  return (stack.ss_flags & SS_DISABLE) != 0 ? nullptr : stack.ss_sp;
}

void release_signal_stack(void* start) {
  if (current_signal_stack() == start) {
    set_signal_stack(nullptr, SS_DISABLE);
  }
  spare_signal_stack = nullptr;
  kernel_call(SYS_munmap, as_argument(start), kSignalStackSize);
}

void fall_back_on_spare_stack() {
  if (spare_signal_stack != nullptr && current_signal_stack() == nullptr) {
    set_signal_stack(spare_signal_stack, 0);
  }
}

// Waits for its thread in that thread's spare stack, which leaves the program's heap alone.
struct ThreadStart {
  void* (*body)(void*);
  void* argument;
};

void* start_with_spare_stack(void* stack) {
  const ThreadStart start = *static_cast<ThreadStart*>(stack);
  pthread_setspecific(signal_stack_key, stack);
  spare_signal_stack = stack;
  set_signal_stack(stack, 0);
  return start.body(start.argument);
}

// Null if the thread is to have none.
void* map_spare_stack() {
  if (!has_signal_stack_key) {
    return nullptr;
  }
  const KeepErrno keep_errno;
  void* stack = map_signal_stack(nullptr, kSignalStackSize, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return stack == MAP_FAILED ? nullptr : stack;
}

}  // namespace

void use_spare_signal_stacks() {
  has_signal_stack_key =
      is_guest() && pthread_key_create(&signal_stack_key, release_signal_stack) == 0;
  spare_signal_stack = main_signal_stack;
  fall_back_on_spare_stack();
}

ARCHMATRIX_REPLACE(int, pthread_create, pthread_t* thread, const pthread_attr_t* attributes,
                   void* (*body)(void*), void* argument) {
  void* stack = map_spare_stack();
  if (stack == nullptr) {
    return create_paged_thread(thread, attributes, body, argument);
  }
  *static_cast<ThreadStart*>(stack) = {body, argument};
  const int error = create_paged_thread(thread, attributes, start_with_spare_stack, stack);
  if (error != 0) {
    kernel_call(SYS_munmap, as_argument(stack), kSignalStackSize);
  }
  return error;
}

ARCHMATRIX_REPLACE(int, sigaltstack, const stack_t* stack, stack_t* previous) {
  const bool is_change = stack != nullptr;
  if (libc_sigaltstack(stack, previous) != 0) {
    return -1;
  }
  if (previous != nullptr && previous->ss_sp != nullptr && previous->ss_sp == spare_signal_stack) {
    *previous = {};
    previous->ss_flags = SS_DISABLE;
  }
  if (is_change) {
    fall_back_on_spare_stack();
  }
  return 0;
}

}  // namespace archmatrix::runtime
