// One round of a built project's tests on one target: plans it, dispatches it, and turns each
// finished test into its cell.
#pragma once

#include "harness/judge/judge.h"
#include "harness/judge/results.h"
#include "harness/project/built_project.h"
#include "harness/run/session.h"

namespace archmatrix {

struct RoundResults {
  // The selected tests and the fixtures that they need. After an interrupt, the rest are not-run.
  JudgedTests tests;
  bool has_stale_pass = false;
};

using ExecutorFactory = std::function<std::unique_ptr<Executor>(const ExecutorSetup&)>;

RoundResults run_round(Session& session, const BuiltProject& built, const TestOptions& options,
                       const Trial& trial, Observer& observer,
                       const ExecutorFactory& executor_for = make_executor);

// Gives the result its time and its log, and shows the user's own paths in them.
void add_log(Session& session, const UserPaths& paths, const TestCase& test,
             const Evidence& evidence, Result& result);

}  // namespace archmatrix
