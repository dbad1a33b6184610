// Whose code a test ran. A program that the project built with another compiler than the target's
// runs as well as any, and proves nothing about the target.
#pragma once

#include "harness/project/built_project.h"
#include "harness/run/journal.h"

namespace archmatrix {

bool ran_target_code(const Journal& journal, const Target& target);

// The first program or library of the project's that the test ran and that is not the target's. The
// system's tools do not count, nor those that `host_tools` names, nor generators of source code.
std::optional<fs::path> foreign_program(const Journal& journal, const BuiltProject& built);

}  // namespace archmatrix
