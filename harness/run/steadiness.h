// A failure may differ from run to run: a second case is flaky, or a message holds a random value.
// Before such a failure is the measure of another, it is run again to learn all its marks.
#pragma once

#include "harness/run/evaluate.h"

namespace archmatrix {

// Widens the identity of each of these failures, by test. It repeats them about as often as fits
// in a few seconds, and at least once.
void widen_by_repetition(Session& session, const Project& project, const Target& target,
                         const TestOptions& options,
                         const std::map<std::string, Result*>& failures);

}  // namespace archmatrix
