// Journals the memory and IPC calls that fail, since a crash often follows from one.
#pragma once

#include <stddef.h>

namespace archmatrix::runtime {

// What a call was about: a name, a range of memory, or neither.
struct CallSubject {
  const char* name = nullptr;
  const void* address = nullptr;
  size_t length = 0;
};

inline CallSubject memory_at(const void* address, size_t length) {
  return {nullptr, address, length};
}

// Writes a `failed` record from errno, and leaves errno alone.
void record_failed_call(const char* call, CallSubject subject, void* caller);

// Passes on the result of a call that fails with -1. Use it in the interposed function itself,
// where the default argument is evaluated.
template <typename Result>
Result noting_failure(const char* call, CallSubject subject, Result result,
                      void* caller = __builtin_return_address(0)) {
  if (result == Result(-1)) {  // NOLINT(performance-no-int-to-ptr): MAP_FAILED
    record_failed_call(call, subject, caller);
  }
  return result;
}

}  // namespace archmatrix::runtime
