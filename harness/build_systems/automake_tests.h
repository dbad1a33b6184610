// Takes Automake's `make check` apart into tests: each entry of TESTS, and each other target that
// it would make. Where a project has changed how `check` works, that folder is one test.
#pragma once

#include "harness/build_systems/make.h"

namespace archmatrix {

// Also builds what `make check` would build.
void add_automake_tests(const Workspace& workspace, Build& built);

// Runs make side by side. If that fails, the verdict is that of make as it runs by default.
void make_in_parallel(const Workspace& workspace, const fs::path& folder, const Strings& command,
                      Build& built);

}  // namespace archmatrix
