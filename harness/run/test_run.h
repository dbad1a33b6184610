// Has CTest run a target's tests. CTest decides their order, fixtures and verdicts; in place of
// each it starts a stand-in that calls back here, so that the test waits for its turn across all
// targets without the wait counting against its timeout.
#pragma once

#include "harness/project/built_project.h"
#include "harness/run/ordering_search.h"
#include "harness/run/outcome.h"
#include "harness/run/selection.h"
#include "harness/run/session.h"

namespace archmatrix {

// Thrown when a test has changed a file that one which was left out reads.
struct StalePass {};

struct TestOptions {
  Selection selection = {};
  // For tests that state none of their own.
  std::optional<Seconds> timeout = {};
  int repeat = 1;
  // Off for experiments, which watch no test and fork no case.
  bool takes_shortcuts = false;
  // For `check`: the sources that differ from the base's. A test that they cannot reach is left
  // out.
  std::optional<Changes> change = {};
  // Where ordering is checked: the first seed. With `repeat` too, no seed beyond those is tried.
  std::optional<int> seed = {};
  BuildScope scope = {};
  // For experiments: run the same binaries with another target's pages or address space, or with
  // the privileges that we have.
  std::optional<Target> run_as = {};
  bool privileged = false;
  // No test may take longer, whatever it states.
  std::optional<Seconds> ceiling = {};
  // For the debugger: may change a test's command, and is told where its journal will be.
  std::function<void(const TestCase&, Command&, const fs::path&)> before_start = {};
};

// The time limit of a test that states none.
Seconds default_timeout(const Workspace& workspace, std::optional<Seconds> chosen,
                        bool for_whole_suite = false);

// Gives an outcome for each selected test and each fixture that they need. After an interrupt,
// the rest are not-run.
std::vector<Outcome> run_tests(Session& session, const BuiltProject& built,
                               const TestOptions& options, Observer& observer);

// One round of them. The observer is told to expect that many rounds.
Outcomes run_once(Session& session, const BuiltProject& built, const TestOptions& options,
                  const Trial& trial, Observer& observer, size_t rounds_to_announce);

}  // namespace archmatrix
