// Carries the target across an exec without the new program's seeing it. The parent appends a block
// of variables for the loader and the runtime, and renames those that they displace; the runtime in
// the child undoes both before main. So a program sees exactly the environment it was given.
#pragma once

#include "runtime/preload/exec/scratch.h"

namespace archmatrix::runtime {

// Undoes a handover in place, and the reversal of order that QEMU before 8.1 applies.
void undo_handover(char** environment);

// For a host program that will have the runtime, by LD_PRELOAD or linked in.
char** hand_over_to_host(char* const* environment, Scratch& scratch);

// For a host program that cannot have the runtime. It sees the runtime in LD_PRELOAD, for its own
// children's sake, unless its environment is one that does not name the profile.
char** pass_through_host(char* const* environment, Scratch& scratch);

// For a program that is to know nothing of the target.
char** leave_target(char* const* environment, Scratch& scratch);

// For the emulator. The loader's variables are added to `emulator_arguments` instead, which needs
// room for two arguments for each variable, and two more.
char** hand_over_to_guest(char* const* environment, bool has_runtime, TextList& emulator_arguments,
                          Scratch& scratch);

}  // namespace archmatrix::runtime
