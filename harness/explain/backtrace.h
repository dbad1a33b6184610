// A thread's calls in the user's terms: functions, and the lines of the user's own files.
#pragma once

#include "harness/project/user_paths.h"
#include "harness/unwind/thread_state.h"

namespace archmatrix {

struct Call {
  std::string function;  // empty if it has no symbol
  std::string place;     // "pool.cpp:91", or else "libc.so.6+0x8a2c0"
  bool is_users = false;
  bool is_inferred = false;
};

class Backtrace {
 public:
  Backtrace() = default;
  Backtrace(const UserPaths& paths, const ThreadState& thread);
  // Of one call, known by its return address.
  Backtrace(const UserPaths& paths, const LoadedCode& code, Address return_address);

  // The innermost call in the user's code, as "function file:line"; empty if there is none.
  std::string site() const;
  // Likewise, the call that led to that function.
  std::string caller() const;
  // "in strlen, called from log_error  pool.cpp:91"
  std::string summary() const;
  // One call a line, innermost first.
  std::string text() const;

 private:
  void add(const UserPaths& paths, const LoadedCode& code, Address address, bool is_inferred);
  const Call* users_call() const;

  std::vector<Call> calls_;
};

}  // namespace archmatrix
