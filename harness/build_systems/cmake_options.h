// The options with which the user's own CMake build was configured. Its cache does not say which
// values were chosen and which were found on the host, so they are told apart by experiment: what
// differs from a fresh configuration on the host was chosen.
#pragma once

#include "harness/project/project.h"

namespace archmatrix {

// The choice, with those options before its own build arguments.
ProjectChoice with_options_of(const fs::path& build_folder, ProjectChoice choice);

}  // namespace archmatrix
