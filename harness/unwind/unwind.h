// Follows a thread's calls outwards. Unwind tables give sure answers; Debian's libc lacks them in
// places on MIPS, SPARC and RISC-V, and wholly on ARM, and what lies beyond such a place is marked
// inferred.
#pragma once

#include "harness/unwind/thread_state.h"

namespace archmatrix {

// Innermost first, as far as main or the start of the thread.
std::vector<Frame> unwind(const ThreadState& thread);

// Whether the frame is main's, or the first of a thread.
bool is_outermost(const ThreadState& thread, const Frame& frame);
// The caller of a frame that has a table; nothing if it is the outermost.
std::optional<Frame> caller_by_table(const ThreadState& thread, const Frame& frame);
// The probable caller of a frame that has none.
std::optional<Frame> inferred_caller(const ThreadState& thread, const Frame& frame);
// The same on ARM and RISC-V, by a search of the stack that passes over frames without a table.
std::optional<Frame> caller_on_stack(const ThreadState& thread, const Frame& frame);

}  // namespace archmatrix
