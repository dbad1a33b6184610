// Gives every failing cell of a matrix its cause. A green matrix costs nothing.
#pragma once

#include "harness/run/evaluate.h"

namespace archmatrix {

// Experiments stop when the budget is spent; causes then come from the pattern alone.
void diagnose(Session& session, const Project& project, const std::vector<TargetResults>& results,
              const TestOptions& options, Seconds budget, Observer& observer, Matrix& matrix);

}  // namespace archmatrix
