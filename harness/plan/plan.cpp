#include "harness/plan/plan.h"

#include <climits>

namespace archmatrix {
namespace {

constexpr Seconds kNativeTimeout{300};
constexpr Seconds kLongestDefaultTimeout{1500};

// One test never runs on two targets at once.
Demand demand_of(const TestCase& test) {
  Demand demand{test.runs_alone ? INT_MAX : std::max(test.cores, 1), {"test " + test.name}};
  for (const std::string& lock : test.locks) {
    demand.locks.push_back("resource " + lock);
  }
  return demand;
}

}  // namespace

Seconds default_timeout(const Project& project, const Target& target, std::optional<Seconds> chosen,
                        bool for_whole_suite) {
  constexpr int kTestsInASuite = 12;
  const Seconds usual =
      std::min(kNativeTimeout * target.executor.time_factor(), kLongestDefaultTimeout);
  return chosen.value_or(
      project.settings.timeout.value_or(for_whole_suite ? usual * kTestsInASuite : usual));
}

Plan make_plan(const Project& project, const Build& build, const Target& target,
               const TestOptions& options, const Trial& trial) {
  Plan plan{
      .build = build,
      .target = target,
      .tests = {},
      .trial = trial,
      // One at a time is how plain `ctest` runs them, and all that a project is known to survive.
      .is_parallel = project.runs_tests_in_parallel(),
      .is_privileged = project.settings.privileged || options.privileged,
      .is_explained = options.explains && !trial.is_control};
  // A JUnit file is known to be a test's only if no other ran meanwhile.
  plan.is_parallel = plan.is_parallel && project.settings.junit.empty();
  const Selection& selection = options.selection;
  for (const TestCase& test : build.tests) {
    const bool is_selected = test.hook == TestCase::Hook::kNone &&
                             ((test.is_placeholder && options.scope.programs.empty()) ||
                              selection.takes(test.name, test.labels));
    const Seconds timeout =
        test.timeout && *test.timeout > Seconds(0)
            ? *test.timeout * target.executor.time_factor()
            : default_timeout(project, target, options.timeout, test.is_whole_suite);
    plan.tests.push_back(
        {is_selected, is_selected || (selection.names && selection.names->contains(test.name)),
         std::min(timeout, options.ceiling.value_or(Seconds::max())), demand_of(test)});
  }
  return plan;
}

TestCommand Plan::command_for(size_t test, const fs::path& folder, Environment environment) const {
  set_trial(target, trial, environment);
  return {build.tests[test],
          resolved_command(build.tests[test], folder, environment),
          folder,
          std::move(environment),
          tests[test].timeout,
          is_privileged,
          is_explained};
}

Strings resolved_command(const TestCase& test, const fs::path& folder,
                         const Environment& environment) {
  Strings command = test.command;
  if (command.empty()) {
    return {};
  }
  std::optional<fs::path> program = find_program(folder / command[0]);
  if (!program && !mentions(command[0], "/") && environment.contains("PATH")) {
    program = find_program(command[0], environment.at("PATH"));
    program = program ? program : find_program(command[0]);
  }
  if (!program) {
    return {};
  }
  command[0] = *program;
  return command;
}

}  // namespace archmatrix
