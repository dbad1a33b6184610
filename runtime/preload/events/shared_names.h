// Records the machine-wide names that a test takes, so that the harness can tell a clash between
// targets from a failure, and remove what a test leaves behind.
#pragma once

namespace archmatrix::runtime {

// Records `path` if it lies in a folder that all targets share.
void record_shared_file(const char* path);

}  // namespace archmatrix::runtime
