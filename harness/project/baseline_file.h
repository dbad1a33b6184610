// The file in which `archmatrix baseline` records a project's failures.
#pragma once

#include "harness/project/project.h"

namespace archmatrix {

// Beside the settings, and named after them. Empty for the bundled suites with no settings of the
// user's.
fs::path baseline_file_of(const Project& project);

// Empty if there is no such file.
Baseline read_baseline(const fs::path& file);
// Sorted, with a line for each mark. Targets that fail alike share an entry. The comments in the
// earlier file, if there is one, stay with their tests.
std::string baseline_text(const Baseline& baseline, const fs::path& earlier = {});

}  // namespace archmatrix
