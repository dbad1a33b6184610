// Saves where a thread is, from a signal handler. Nothing is unwound here: the process may be
// damaged, and the harness has the debugging information.
#pragma once

#include <signal.h>

namespace archmatrix::runtime {

// Takes a handler's arguments, and writes the thread's snapshot and a `stack` record.
void record_stack(const siginfo_t* information, const void* context);

// Whether the harness is asking where each thread is, because the test has run out of time.
bool is_timed_out();

}  // namespace archmatrix::runtime
