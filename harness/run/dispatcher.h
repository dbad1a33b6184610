// Takes a plan's tests through an executor and the judge, each in its turn.
#pragma once

#include "harness/judge/judge.h"
#include "harness/judge/target_code.h"
#include "harness/rerun/rerun.h"

namespace archmatrix {

struct FinishedTest {
  size_t index = 0;  // its place in the plan
  Evidence evidence = {};
  Result result = {};
  Instant from = {};
  // The end of time, if it left something behind: that lasts until dispatch() returns.
  Instant until = {};
  // As CTest gave them.
  fs::path folder = {};
  Environment environment = {};
};

// Runs one command on an executor, and gathers what the judge needs.
struct TestRunner {
  Executor& executor;
  const Build& build;
  CodeOrigins origins;
  std::function<void(const TestCase&, RerunReason)> on_rerun = [](const TestCase&, RerunReason) {};
  Strings junit_patterns = {};

  // Every failure is in the evidence. Throws only Interrupted.
  Evidence run(TestCommand command) const;
};

// `on_finish` is called once for each test that ran or has a row, from one thread at a time. After
// an interrupt it is not called again.
void dispatch(const Plan& plan, const Environment& environment, const TestRunner& runner,
              Scheduler& scheduler, TemporaryFolder& scratch,
              const std::function<void(FinishedTest&)>& on_finish);

}  // namespace archmatrix
