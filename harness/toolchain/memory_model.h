// The targets that check memory ordering. Both compile with GCC's -fsanitize=thread, and differ in
// what the linker finds in place of libtsan.
#pragma once

#include "harness/support/process.h"
#include "harness/toolchain/tools.h"

namespace archmatrix {

constexpr const char* kWeakModel = "weak";
constexpr const char* kThreadSanitizer = "tsan";

// These three are empty for a target with no memory model. The first throws an Error for one that
// cannot have it.
Strings memory_model_flags(const Target& target, const Tools& tools);
// What must follow a project's own flags, and what must be left out of them.
Strings memory_model_overrides(const Target& target);
Strings memory_model_exclusions(const Target& target);

// One run of a test on such a target.
struct Trial {
  int seed = 1;
  // The same programs with x86's ordering, and with no ThreadSanitizer.
  bool is_control = false;
};

void set_trial(const Target& target, const Trial& trial, Environment& environment);

}  // namespace archmatrix
