// A toolchain's bin/ folder. Its `cc` and `c++` carry the target's flags, so a build that resets
// CFLAGS or says `gcc` still builds for the target; they also ask the watcher for
// earlier results, and wait for a free core.
#pragma once

#include "harness/toolchain/toolchain.h"

namespace archmatrix {

// A log in which each call of a wrapper shows the default flags that it adds.
std::string with_default_flags(const std::string& log);

GeneratedFiles compiler_recipes(const Toolchain& toolchain, const fs::path& runtime);
void install_compiler_wrappers(const Toolchain& toolchain);

// The folders, beyond the compiler's own, that hold libraries for the target.
std::vector<fs::path> library_folders(const Toolchain& toolchain);

}  // namespace archmatrix
