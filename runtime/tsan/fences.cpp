#include "runtime/tsan/fences.h"

#include <sanitizer/tsan_interface.h>

#include "runtime/ordering/trial.h"
#include "runtime/preload/core/interpose.h"
#include "runtime/tsan/threads.h"

extern "C" void __tsan_func_entry(const void* caller);
extern "C" void __tsan_func_exit();
extern "C" int __cxa_thread_atexit_impl(void (*action)(void*), void* argument, void* module);

namespace archmatrix::runtime::tsan {
namespace {

constexpr unsigned kBuckets = 61;

constexpr unsigned kGranule = 16;
constexpr unsigned kShapeSets = 1021;

alignas(64) uint64_t buckets[kBuckets];
// For each granule, the parts of it that have been released as one: a bit for each.
uint32_t released_shapes[kShapeSets];
alignas(64) uint64_t fence_object;
alignas(64) constinit bool has_fenced = false;
constinit bool has_acquire_fenced = false;
[[gnu::tls_model("initial-exec")]] constinit thread_local uint64_t buckets_read = 0;

uintptr_t granule_of(const volatile void* cell) {
  return reinterpret_cast<uintptr_t>(cell) / kGranule;
}

unsigned bucket_of(const volatile void* cell) {
  return granule_of(cell) % kBuckets;
}

// The aligned parts of a granule form a binary tree, numbered from 1 at the whole.
unsigned shape_of(const volatile void* cell, unsigned size) {
  return (kGranule + reinterpret_cast<uintptr_t>(cell) % kGranule) / size;
}

bool has_other_overlapping(uint32_t shapes, unsigned own) {
  for (shapes &= ~(1U << own); shapes != 0; shapes &= shapes - 1) {
    unsigned first = __builtin_ctz(shapes);
    unsigned second = own;
    while (__builtin_clz(first) != __builtin_clz(second)) {
      (first > second ? first : second) /= 2;
    }
    if (first == second) {
      return true;
    }
  }
  return false;
}

void release_fence(void* /*unused*/ = nullptr) {
  __atomic_store_n(&has_fenced, true, __ATOMIC_SEQ_CST);
  __tsan_release(&fence_object);
}

// Keeps the program's own line in the sanitizer's stacks.
class CalledFrom {
 public:
  explicit CalledFrom(const void* code) { __tsan_func_entry(code); }
  CalledFrom(const CalledFrom&) = delete;
  CalledFrom& operator=(const CalledFrom&) = delete;
  ~CalledFrom() { __tsan_func_exit(); }
};

// Around one atomic operation. One that does not read has no effect after it.
class Operation {
 public:
  Operation(const volatile void* cell, unsigned size, Order order, bool reads, const void* code)
      : frame_(code), cell_(cell), shape_(shape_of(cell, size)), order_(order), reads_(reads) {
    perturb_schedule(order);
  }
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  ~Operation() {
    if (!reads_) {
      return;
    }
    buckets_read |= uint64_t{1} << bucket_of(cell_);
    if (!order_.acquires()) {
      return;
    }
    if (__atomic_load_n(&has_fenced, __ATOMIC_ACQUIRE)) {
      __tsan_acquire(&fence_object);
    }
    // The sanitizer pairs only accesses at one address, but a ticket lock releases half a word.
    if (has_other_overlapping(__atomic_load_n(&shapes(), __ATOMIC_ACQUIRE), shape_)) {
      __tsan_acquire(&buckets[bucket_of(cell_)]);
    }
  }

  void will_write() const {
    if (!order_.releases()) {
      return;
    }
    __tsan_release(&buckets[bucket_of(cell_)]);
    if ((__atomic_load_n(&shapes(), __ATOMIC_RELAXED) >> shape_ & 1) == 0) {
      __atomic_fetch_or(&shapes(), 1U << shape_, __ATOMIC_SEQ_CST);
    }
  }

 private:
  uint32_t& shapes() const { return released_shapes[granule_of(cell_) % kShapeSets]; }

  CalledFrom frame_;
  const volatile void* cell_;
  unsigned shape_;
  Order order_;
  bool reads_;
};

}  // namespace

#define ARCHMATRIX_WRITE(Result, Word, name, reads)                                             \
  ARCHMATRIX_INTERPOSE(Result, name, volatile void* cell, Word operand, int order) {            \
    const Operation operation(cell, sizeof(Word), {order}, reads, __builtin_return_address(0)); \
    operation.will_write();                                                                     \
    return next_##name(cell, operand, order);                                                   \
  }

// A failure that acquires is treated as if a success did too.
#define ARCHMATRIX_EXCHANGE(Word, name)                                                          \
  ARCHMATRIX_INTERPOSE(bool, name, volatile void* cell, void* expected, Word desired, int order, \
                       int failure_order) {                                                      \
    const bool needs_more = Order{failure_order}.acquires() && !Order{order}.acquires();         \
    order = needs_more ? __ATOMIC_ACQ_REL : order;                                               \
    const Operation operation(cell, sizeof(Word), {order}, true, __builtin_return_address(0));   \
    operation.will_write();                                                                      \
    return next_##name(cell, expected, desired, order, failure_order);                           \
  }

// Code from before C11 makes its atomics of volatile accesses and fences. So a volatile read counts
// as a relaxed load, and a volatile write is let alone once the program has used a fence.
#define ARCHMATRIX_WIDTH(bits, bytes, Word)                                                    \
  ARCHMATRIX_INTERPOSE(Word, __tsan_atomic##bits##_load, volatile void* cell, int order) {     \
    const Operation operation(cell, sizeof(Word), {order}, true, __builtin_return_address(0)); \
    return next___tsan_atomic##bits##_load(cell, order);                                       \
  }                                                                                            \
  ARCHMATRIX_WRITE(void, Word, __tsan_atomic##bits##_store, false)                             \
  ARCHMATRIX_WRITE(Word, Word, __tsan_atomic##bits##_exchange, true)                           \
  ARCHMATRIX_WRITE(Word, Word, __tsan_atomic##bits##_fetch_add, true)                          \
  ARCHMATRIX_WRITE(Word, Word, __tsan_atomic##bits##_fetch_sub, true)                          \
  ARCHMATRIX_WRITE(Word, Word, __tsan_atomic##bits##_fetch_and, true)                          \
  ARCHMATRIX_WRITE(Word, Word, __tsan_atomic##bits##_fetch_or, true)                           \
  ARCHMATRIX_WRITE(Word, Word, __tsan_atomic##bits##_fetch_xor, true)                          \
  ARCHMATRIX_WRITE(Word, Word, __tsan_atomic##bits##_fetch_nand, true)                         \
  ARCHMATRIX_EXCHANGE(Word, __tsan_atomic##bits##_compare_exchange_strong)                     \
  ARCHMATRIX_EXCHANGE(Word, __tsan_atomic##bits##_compare_exchange_weak)                       \
  ARCHMATRIX_REPLACE(void, __tsan_volatile_read##bytes, volatile void* cell) {                 \
    const CalledFrom frame(__builtin_return_address(0));                                       \
    buckets_read |= uint64_t{1} << bucket_of(cell);                                            \
    next___tsan_atomic8_load(cell, __ATOMIC_RELAXED);                                          \
  }                                                                                            \
  extern "C" void __tsan_write##bytes(volatile void* cell);                                    \
  ARCHMATRIX_REPLACE(void, __tsan_volatile_write##bytes, volatile void* cell) {                \
    if (!__atomic_load_n(&has_fenced, __ATOMIC_RELAXED)) {                                     \
      const CalledFrom frame(__builtin_return_address(0));                                     \
      __tsan_write##bytes(cell);                                                               \
    }                                                                                          \
  }

ARCHMATRIX_WIDTH(8, 1, uint8_t)
ARCHMATRIX_WIDTH(16, 2, uint16_t)
ARCHMATRIX_WIDTH(32, 4, uint32_t)
ARCHMATRIX_WIDTH(64, 8, uint64_t)
ARCHMATRIX_WIDTH(128, 16, Widest)

ARCHMATRIX_REPLACE(void, __tsan_atomic_thread_fence, int bits) {
  const Order order{bits};
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  if (order.acquires()) {
    __atomic_store_n(&has_acquire_fenced, true, __ATOMIC_RELAXED);
    __tsan_acquire(&fence_object);
    for (; buckets_read != 0; buckets_read &= buckets_read - 1) {
      __tsan_acquire(&buckets[__builtin_ctzll(buckets_read)]);
    }
  }
  if (order.releases()) {
    release_fence();
  }
}

// The start of std::promise::set_value_at_thread_exit(), whose release is inside libstdc++.
ARCHMATRIX_INTERPOSE(void, _ZNSt13__future_base13_State_baseV211_Make_ready6_M_setEv, void* state) {
  __cxa_thread_atexit_impl(release_fence, nullptr, &fence_object);
  next__ZNSt13__future_base13_State_baseV211_Make_ready6_M_setEv(state);
}

bool has_used_fences() {
  return __atomic_load_n(&has_fenced, __ATOMIC_RELAXED) ||
         __atomic_load_n(&has_acquire_fenced, __ATOMIC_RELAXED);
}

}  // namespace archmatrix::runtime::tsan
