// The failures that a project accepts: those that archmatrix.toml lists, and those in its baseline.
#pragma once

#include "harness/project/settings.h"

namespace archmatrix {

constexpr const char* kInBaseline = "it is in the baseline";

// Turns an accepted failure into `xfail`, and the pass of a listed test into `xpass`.
void apply_known_failures(const Settings& settings, const std::string& test,
                          const std::string& target, Result& result);

// What a baseline records of a failure.
Strings marks_for_baseline(const Result& result);

}  // namespace archmatrix
