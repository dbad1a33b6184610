// Serves a GoogleTest program's cases: if the harness asks for it, the program waits just before
// main() and forks one child for each case. docs/performance.md says when that is safe.
#pragma once

namespace archmatrix::runtime {

// The program has learnt its process id or the time, which a forked child would not share.
void note_own_circumstances();

}  // namespace archmatrix::runtime
