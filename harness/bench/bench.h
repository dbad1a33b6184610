// Builds a project for each target, and runs each benchmark of its Google Benchmark programs in a
// process of its own, while nothing else of the run is at work.
#pragma once

#include "harness/run/round.h"

namespace archmatrix {

// The project with what its benchmarks need: the library for loose files, the option for the
// suites.
ProjectChoice with_benchmarks(ProjectChoice choice);

// A row for each benchmark, and the figures of those that passed. Of the options, the selection
// and the timeout apply.
Matrix run_benchmarks(Session& session, const Project& project, const std::vector<Target>& targets,
                      const TestOptions& options, Observer& observer);

}  // namespace archmatrix
