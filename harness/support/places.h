// Where archmatrix keeps its own files.
#pragma once

#include "harness/support/files.h"

namespace archmatrix {

// The helper programs, with toolchains/, runtime/, fixtures/ and suites/: found beside the program
// in a build tree or an installation, or named by $ARCHMATRIX_HOME.
const fs::path& home_folder();
inline fs::path helper_program() {
  return home_folder() / "archmatrix-helper";
}

// Where the cache should be; see cache.h.
fs::path chosen_cache_folder();
// Where `setup` unpacks compilers and tools, which must outlive the cache; then the folder in which
// an administrator may have done that for every user.
const std::vector<fs::path>& bundle_folders();

}  // namespace archmatrix
