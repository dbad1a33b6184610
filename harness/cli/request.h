// The beginning and the end that `run` and `check` share.
#pragma once

#include "harness/cli/commands.h"
#include "harness/run/round.h"

namespace archmatrix {

struct Request {
  std::vector<Target> targets;
  TestOptions tests;
  Project project;
  fs::path out;
};

// Refuses bad options before anything slow is done.
Request request_from(const Options& options);

// Stores the reports, and prints the matrix.
void publish(Matrix& matrix, const std::vector<TargetResults>& results, const Options& options,
             const fs::path& out);
// As publish(), with no word on a matrix that proves nothing.
void show_report(Matrix& matrix, const fs::path& out);

// Compares with stored runs, newest first, naming commits from the repository if it has them.
void compare_with_past(Matrix& matrix, const std::vector<fs::path>& runs,
                       const fs::path& repository);

}  // namespace archmatrix
