// A program that is about to die of a core-dumping signal writes a `crash` record first. Under the
// emulator it then dies of that signal without QEMU's line on its stderr and without a core file.
// The handler stands in for the default action, and the program's queries never show it.
#pragma once

namespace archmatrix::runtime {

// Called once, at start-up.
void watch_for_crashes();

}  // namespace archmatrix::runtime
