// A spare stack for each thread, on which the crash handler can run when the thread's own has
// overflowed. sigaltstack() never shows it, and the program's own replaces it.
#pragma once

namespace archmatrix::runtime {

// Gives one to the calling thread, and to each that a guest creates from now on.
void use_spare_signal_stacks();

}  // namespace archmatrix::runtime
