// Has CTest decide the order, fixtures and verdicts of a plan's tests, for every build system. In
// place of each test CTest starts a stand-in, which calls back here and then ends as the test did.
// So a test can wait for its turn across all targets, and run on any executor.
#pragma once

#include "harness/plan/plan.h"

namespace archmatrix {

// How the stand-in is to end.
struct TestEnd {
  int exit_code = 0;
  bool is_abnormal = false;
  std::string output = {};
};

// Called from many threads, with a test's place in the plan.
struct CTestCallbacks {
  std::function<TestEnd(size_t test, const fs::path& folder, const Environment&)> run;
  // Also comes for a test that CTest did not start.
  std::function<void(size_t test, Verdict)> conclude;
};

// Gives CTest's last line, which explains a test that got no verdict.
std::string drive_ctest(const Plan& plan, const Environment& environment, int cores,
                        TemporaryFolder& scratch, const CTestCallbacks& callbacks);

// The test's number and its verdict, if this line of CTest's gives them.
std::optional<std::pair<size_t, Verdict>> parse_ctest_line(const std::string& line);

}  // namespace archmatrix
