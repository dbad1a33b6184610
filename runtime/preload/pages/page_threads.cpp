#include "runtime/preload/pages/page_threads.h"

#include <string.h>
#include <sys/auxv.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/profile.h"
#include "runtime/preload/pages/mapping_kernel.h"
#include "runtime/preload/pages/mapping_table.h"

namespace archmatrix::runtime {

ARCHMATRIX_NEXT(libc_pthread_create, int, pthread_create, pthread_t*, const pthread_attr_t*,
                void* (*)(void*), void*);

namespace {

// Holds the true bottom of the thread's stack, once its guard has been extended.
pthread_key_t extended_guard_key;
bool has_extended_guard_key = false;
// These are reported as they were given.
constinit RangeTable callers_stacks;

struct ThreadStack {
  explicit ThreadStack(const pthread_attr_t* attributes) {
    void* low = nullptr;
    size_t size = 0;
    pthread_attr_getstack(attributes, &low, &size);
    pthread_attr_getguardsize(attributes, &guard);
    range = Range::sized(address_of(low), size);
  }

  // glibc keeps the top of a stack that the caller supplies, and null otherwise.
  bool is_callers() const { return range.end != 0; }

  Range range;
  size_t guard = 0;
};

void protect_below_boundary(void* bottom, int protection) {
  const Range slack = {address_of(bottom), round_up(address_of(bottom), page_size())};
  kernel_range_call(SYS_mprotect, slack, protection);
}

// The guard must begin where the stack is said to end, until glibc takes the stack back for reuse.
void extend_own_guard(void* bottom) {
  if (has_extended_guard_key && pthread_setspecific(extended_guard_key, bottom) == 0) {
    protect_below_boundary(bottom, PROT_NONE);
  }
}

[[gnu::constructor(101)]] void prepare_thread_guards() {
  if (!has_larger_pages()) {
    return;
  }
  const auto shrink_guard = [](void* low) { protect_below_boundary(low, PROT_READ | PROT_WRITE); };
  has_extended_guard_key = pthread_key_create(&extended_guard_key, shrink_guard) == 0;
  pthread_attr_t defaults;
  if (pthread_getattr_default_np(&defaults) == 0) {
    pthread_attr_setguardsize(&defaults, page_size());
    pthread_setattr_default_np(&defaults);
    pthread_attr_destroy(&defaults);
  }
}

// The copy shares what the original points to, and so is not to be destroyed.
pthread_attr_t in_whole_pages(const pthread_attr_t& attributes) {
  pthread_attr_t copy = attributes;
  const ThreadStack stack(&attributes);
  if (stack.is_callers()) {
    const KeepErrno keep_errno;
    callers_stacks.assign(stack.range, 0);
    return copy;
  }
  size_t size = 0;
  pthread_attr_getstacksize(&attributes, &size);
  const size_t padded_size = size + page_size() - real_page_size();
  if (padded_size > size && round_up(stack.guard, page_size()) >= stack.guard) {
    pthread_attr_setguardsize(&copy, round_up(stack.guard, page_size()));
    pthread_attr_setstacksize(&copy, padded_size);
  }
  return copy;
}

// glibc looks for the main stack in /proc/self/maps, where QEMU 7.2 leaves it out if it borders on
// QEMU's own memory. The program's name is the last thing on it.
int describe_main_stack(pthread_attr_t* attributes) {
  constexpr size_t kSmallestEmulatedStack = 8 << 20;
  const auto* name = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  const uintptr_t top = round_up(address_of(name) + strlen(name), real_page_size());
  pthread_attr_init(attributes);
  pthread_attr_setguardsize(attributes, 0);
  const Range stack = {top - kSmallestEmulatedStack, top};
  return pthread_attr_setstack(attributes, stack.pointer(), stack.size());
}

}  // namespace

ARCHMATRIX_INTERPOSE(int, pthread_attr_init, pthread_attr_t* attributes) {
  const int error = next_pthread_attr_init(attributes);
  return error == 0 && has_larger_pages() ? pthread_attr_setguardsize(attributes, page_size())
                                          : error;
}

int create_paged_thread(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*),
                        void* argument) {
  pthread_attr_t defaults;
  if (!has_larger_pages() ||
      (attributes == nullptr && pthread_getattr_default_np(&defaults) != 0)) {
    return libc_pthread_create(thread, attributes, body, argument);
  }
  const pthread_attr_t adjusted = in_whole_pages(attributes == nullptr ? defaults : *attributes);
  const int error = libc_pthread_create(thread, &adjusted, body, argument);
  if (attributes == nullptr) {
    pthread_attr_destroy(&defaults);
  }
  return error;
}

ARCHMATRIX_INTERPOSE(int, pthread_getattr_np, pthread_t thread, pthread_attr_t* attributes) {
  int error = next_pthread_getattr_np(thread, attributes);
  if (error == ENOENT && is_guest()) {
    error = describe_main_stack(attributes);
  }
  if (error != 0 || !has_larger_pages()) {
    return error;
  }
  const KeepErrno keep_errno;
  const ThreadStack stack(attributes);
  const Range whole = {round_up(stack.range.start, page_size()), stack.range.end};
  const bool is_trimmed = !whole.empty() && whole.start != stack.range.start &&
                          callers_stacks.first_in(stack.range).range.size() != stack.range.size() &&
                          pthread_attr_setstack(attributes, whole.pointer(), whole.size()) == 0;
  const Range spare = {whole.start + real_page_size(), whole.end};
  // Only the thread itself can put the guard back, and it must not be running down there.
  if (is_trimmed && stack.guard != 0 && spare.contains(address_of(__builtin_frame_address(0)))) {
    extend_own_guard(stack.range.pointer());
  }
  return 0;
}

}  // namespace archmatrix::runtime
