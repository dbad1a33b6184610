// One run of one test's command on a target, and what it means.
#pragma once

#include "harness/project/built_project.h"
#include "harness/run/journal.h"
#include "reports/matrix.h"

namespace archmatrix {

constexpr int kSkipCode = 77;

struct Execution {
  Completion completion;
  Journal journal;
  // Set when the test did not really run here, or not to its end: no property of the test, such as
  // WILL_FAIL, may then turn it into a pass.
  std::optional<Result> overruling;
  // What CTest is told that the command exited with.
  int exit_code = 0;
  bool is_host_only = false;
};

// Runs the test. `command` brings the launcher, folder, environment and timeout.
Execution execute(const TestCase& test, const BuiltProject& built, Command command,
                  const fs::path& journal_file,
                  const std::function<Completion(const Command&)>& run_command = run);

// The test's program, found as CTest finds it.
std::optional<fs::path> find_test_program(const TestCase& test, const Command& command);

// What the command printed, with a word on the flags that its compilers added unseen.
std::string log_of(const TestCase& test, const Execution& execution);

// The result, given CTest's word on it: "Passed", "Skipped", "Failed ..." and so on.
Result conclude(const TestCase& test, const Execution& execution, const std::string& ctest_word);

// The result of a test that CTest did not start.
Result unstarted(const TestCase& test, const std::string& ctest_word);

}  // namespace archmatrix
