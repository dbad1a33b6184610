// Decides which of a build's tests are to run, and what each may take. It starts nothing, and does
// not know where the tests will run.
#pragma once

#include "harness/plan/selection.h"
#include "harness/project/build_system.h"
#include "harness/support/scheduler.h"
#include "harness/toolchain/memory_model.h"

namespace archmatrix {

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
  // Off where only the verdict is needed: a failure then has no trace and no identity.
  bool explains = true;
};

// One start of a test: all that an executor needs.
struct TestCommand {
  const TestCase& test;
  Strings arguments;  // none if the test's program is not there
  fs::path folder;
  Environment environment;
  Seconds timeout;
  bool is_privileged = false;
  // Whether a failure will be explained, so that a hang needs its threads' stacks.
  bool is_explained = false;
  // Whether the executor may watch which files it uses.
  bool may_watch = true;
};

struct PlannedTest {
  // Others still run if they are hooks, or fixtures that a selected test needs.
  bool is_selected;
  // Whether it has a row even if it does not run, or is a hook that succeeds.
  bool has_row;
  Seconds timeout;
  Demand demand;
};

struct Plan {
  const Build& build;
  const Target& target;
  std::vector<PlannedTest> tests;  // one for each of the build's
  Trial trial;
  bool is_parallel;
  bool is_privileged;
  bool is_explained;

  // The folder and the environment come from CTest, which applies the test's properties.
  TestCommand command_for(size_t test, const fs::path& folder, Environment environment) const;
};

Plan make_plan(const Project& project, const Build& build, const Target& target,
               const TestOptions& options, const Trial& trial = {});

// The time limit of a test that states none.
Seconds default_timeout(const Project& project, const Target& target, std::optional<Seconds> chosen,
                        bool for_whole_suite = false);

// The test's command, with its program found as CTest finds it. Empty if there is no such program.
Strings resolved_command(const TestCase& test, const fs::path& folder,
                         const Environment& environment);

}  // namespace archmatrix
