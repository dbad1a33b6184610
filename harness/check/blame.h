// Finds by experiment which hunks of a change cause each regression.
#pragma once

#include "harness/check/base.h"

namespace archmatrix {

// `changed` is the project with the change. Adds the hunks to the details of the cells that it
// broke, and their places to each cause. It stops when the budget is spent.
void blame_hunks(Base& base, const Project& changed, const std::vector<TargetResults>& results,
                 Seconds budget, Observer& observer, Matrix& matrix);

}  // namespace archmatrix
