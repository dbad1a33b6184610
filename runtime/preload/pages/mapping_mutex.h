// A lock for code that allocators, signal handlers and forked children all call. It is never held
// across a fork on purpose, as an allocator's own fork handlers could then deadlock with it.
#pragma once

#include <signal.h>

namespace archmatrix::runtime {

class MappingMutex {
 public:
  // Holds the mutex, with signals blocked, until the end of a scope.
  class Held {
   public:
    explicit Held(MappingMutex& mutex);
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held();

    // Whether it was taken from a thread that a fork left behind, in the middle of its work.
    bool was_abandoned() const { return was_abandoned_; }

   private:
    MappingMutex& mutex_;
    unsigned char earlier_signals_[_NSIG / 8] = {};
    bool was_abandoned_ = false;
  };

 private:
  long holding_process_ = 0;
};

}  // namespace archmatrix::runtime
