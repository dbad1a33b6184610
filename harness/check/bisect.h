// Finds the commit that brought each regression.
#pragma once

#include "harness/check/base.h"

namespace archmatrix {

// Adds the first bad commit to the details of regressed cells.
void bisect(Base& base, const Project& project, const std::vector<TargetResults>& results,
            Matrix& matrix);

}  // namespace archmatrix
