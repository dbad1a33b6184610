// Takes Automake's `make check` apart into tests: each entry of TESTS, and each other target that
// it would make. Where a project has changed how `check` works, that folder is one test.
#pragma once

#include "harness/build_systems/make.h"

namespace archmatrix {

// Also builds what `make check` would build.
void add_automake_tests(const Workspace& workspace, Build& built);

// Runs make with several jobs. If that fails, it runs make with one job, and that run decides.
void make_in_parallel(const Workspace& workspace, const fs::path& folder, const Strings& command,
                      Build& built);

}  // namespace archmatrix
