// Under `archmatrix debug`, lets the harness pick the program that gdb is to have.
#pragma once

namespace archmatrix::runtime {

// Offers the program that is about to start, and waits for the answer. On a host target, gdb has
// attached to this process by the time that this returns true.
bool is_wanted_by_debugger(const char* path, const char* const* environment);

}  // namespace archmatrix::runtime
