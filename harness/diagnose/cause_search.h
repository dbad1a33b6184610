// Finds the cause of one test's failures. `confirmed` needs a change of one thing that flips the
// result, a control that still fails, and no target that contradicts it; a pattern alone is
// `likely`.
#pragma once

#include "harness/diagnose/experiment.h"

namespace archmatrix {

struct Conclusion {
  Cause cause;
  bool is_flaky = false;  // it passed when rerun unchanged
};

// A conclusion for each target on which the test fails.
std::map<std::string, Conclusion> find_causes(Experimenter& experimenter, const std::string& test,
                                              Observations observations);

}  // namespace archmatrix
