// Decides a test's status from what is known of its run, and what its runner made of it. Nothing
// here reads a file or starts a process.
#pragma once

#include "harness/execute/executor.h"
#include "harness/matrix/matrix.h"

namespace archmatrix {

// What CTest is told of a test that its own driver skipped.
constexpr int kSkipCode = 77;

struct Evidence {
  RunRecord run = {};
  bool was_started = false;
  // The failure of the build that kept the test from running, or from running properly.
  std::optional<BuildFailure> build_failure = {};
  bool lacks_program = false;
  // For a test that runs under Automake's or Meson's driver.
  std::optional<Verdict> driver_verdict = {};
  // A program of the project's that it ran, and that was not built for the target.
  std::optional<fs::path> foreign_program = {};
  bool is_host_only = false;
  // The content of each JUnit file that it wrote.
  Strings junit_reports = {};

  // What CTest is told that the command exited with.
  int exit_code() const;
};

// The result of a test that did not really run here, or not to its end. No property of the test,
// such as WILL_FAIL, can turn that into a pass.
std::optional<Result> overrule(const TestCase& test, const Evidence& evidence);

Result judge(const TestCase& test, const Evidence& evidence, Verdict verdict);

// The failure of a program that the test started, or of a library that it could not load.
std::optional<BuildFailure> broken_product(const Build& build, const RunRecord& run);

}  // namespace archmatrix
