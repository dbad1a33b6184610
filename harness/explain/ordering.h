// Puts into words what host-weak or host-tsan saw.
#pragma once

#include "harness/journal/journal.h"
#include "harness/matrix/matrix.h"
#include "harness/project/user_paths.h"

namespace archmatrix {

// The likeliest of the weak behaviours, with their source lines. Reads the test's programs.
std::vector<Detail> describe_weak_behaviours(const OrderingEvidence& evidence,
                                             const UserPaths& paths);

// The sanitizer's first report without its noise, and its one-line summary.
std::string race_report(const OrderingEvidence& evidence);
std::string race_summary(const OrderingEvidence& evidence);

}  // namespace archmatrix
