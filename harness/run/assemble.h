// Turns each target's results into one matrix, with a cell for every test on every target.
#pragma once

#include "harness/judge/results.h"
#include "harness/project/command_line.h"

namespace archmatrix {

Matrix assemble_matrix(const Project& project, const std::vector<TargetResults>& results);

}  // namespace archmatrix
