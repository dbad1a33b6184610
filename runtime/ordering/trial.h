// What the harness asks of one run under either memory-order runtime, and what it is told back.
// docs/internals/weak-model.md lists the variables and the records.
#pragma once

#include <stdint.h>

namespace archmatrix::runtime {

// From ARCHMATRIX_SEED.
uint64_t trial_seed();
// From ARCHMATRIX_STRONG: a control run, with the same schedule and no weak behaviour.
bool is_strong_trial();

// Counts an operation that another seed might have made a difference to. The journal gets the
// count now and then, so that it survives any kind of exit.
void count_opportunity();

// SplitMix64.
class Random {
 public:
  constexpr Random() = default;
  explicit Random(uint64_t stream) : state_(trial_seed() * 0xD1342543DE82EF95U + (stream << 32)) {}

  uint32_t below(uint32_t limit) {
    state_ += 0x9E3779B97F4A7C15U;
    uint64_t bits = (state_ ^ (state_ >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return static_cast<uint32_t>(((bits >> 32) * limit) >> 32);
  }
  bool one_in(uint32_t odds) { return below(odds) == 0; }

 private:
  uint64_t state_ = 0;
};

// Not a cancellation point, and keeps errno.
void nap(long microseconds);

// A memory order as the compiler passes it, perhaps with lock-elision hints in the high bits.
struct Order {
  int bits;

  int plain() const { return bits & 7; }
  bool is_relaxed() const { return plain() == __ATOMIC_RELAXED; }
  bool acquires() const { return !is_relaxed() && plain() != __ATOMIC_RELEASE; }
  bool releases() const { return plain() >= __ATOMIC_RELEASE; }
  bool is_sequential() const { return plain() >= __ATOMIC_SEQ_CST; }
};

__extension__ using Widest = unsigned __int128;

}  // namespace archmatrix::runtime
