// GoogleTest creates the file that TEST_PREMATURE_EXIT_FILE names when its tests begin, and removes
// it when they are over. Hearing both in the process itself tells an exit in between from a crash,
// from a forked child's exit, and from another rank's use of the same file.
#pragma once

namespace archmatrix::runtime {

void note_created_file(const char* path);
// Writes an `early` record if this process exits with 0 while its tests are running.
void note_exit(int status);

}  // namespace archmatrix::runtime
