// Judges the start of a program, up to main(): whether each of its forks would be in the state that
// a new start gives. A call with any other effect is refused, so the trial leaves no mark.
#pragma once

#include "harness/support/files.h"
#include "harness/watch/system_call.h"

namespace archmatrix {

class StartGuard {
 public:
  // `journal` is where the runtime writes, which is its first act in the program.
  StartGuard(fs::path emulator, fs::path journal)
      : emulator_(std::move(emulator)), journal_(std::move(journal)) {}

  bool allows(const SystemCall& call);
  bool has_refused() const { return has_refused_; }

 private:
  bool is_harmless(const SystemCall& call);
  bool is_harmless(const SystemCall::Path& path) const;

  fs::path emulator_;
  fs::path journal_;
  bool is_in_program_ = false;
  bool has_emulator_thread_ = false;
  bool has_refused_ = false;
};

}  // namespace archmatrix
