// All the rounds of one target's tests: the repetitions that the user asked for, and the search for
// ordering faults.
#pragma once

#include "harness/plan/plan.h"
#include "harness/rerun/ordering_search.h"

namespace archmatrix {

std::vector<JudgedTest> run_rounds(const TestOptions& options, const std::string& memory_model,
                                   const UserPaths& paths, const RoundRunner& run_round);

}  // namespace archmatrix
