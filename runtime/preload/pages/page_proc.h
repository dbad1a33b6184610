// Files of /proc that count in pages, as a kernel with the target's page size would write them.
#pragma once

namespace archmatrix::runtime {

// A descriptor for the target's version of `path`, or -1 if the real file will do. Keeps errno.
int open_paged_proc_file(const char* path, int flags);

}  // namespace archmatrix::runtime
