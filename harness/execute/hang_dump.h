// Asks every thread of a test that has run out of time where it is.
#pragma once

#include <sys/types.h>

#include "harness/support/files.h"

namespace archmatrix {

// Leaves a `thread` record in the journal for each thread under the supervisor, and waits a moment
// for the runtime to add their stacks. The threads that answer never run again.
void dump_threads(pid_t supervisor, const fs::path& journal);

}  // namespace archmatrix
