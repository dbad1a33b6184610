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
// For what `setup` unpacks, which must outlive the cache.
fs::path user_data_folder();

}  // namespace archmatrix
