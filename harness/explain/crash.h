// A fatal signal and its address, read for the user.
#pragma once

#include "harness/unwind/thread_state.h"

namespace archmatrix {

// "SIGSEGV at 0x30 (null + 48)". `thread` is null if it left no snapshot.
std::string describe_crash(const Crash& crash, const ThreadState* thread);

}  // namespace archmatrix
