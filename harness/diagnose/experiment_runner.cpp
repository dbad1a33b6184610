#include "harness/diagnose/experiment_runner.h"

#include "harness/support/error.h"
#include "harness/support/interrupt.h"

namespace archmatrix {
namespace {

using Clock = std::chrono::steady_clock;

}  // namespace

ExperimentRunner::ExperimentRunner(Session& session, const Project& project,
                                   const TestOptions& options, Seconds budget)
    : session_(session),
      project_(project),
      options_({.timeout = options.timeout, .explains = false}),
      deadline_(Clock::now() + std::chrono::duration_cast<Clock::duration>(budget)) {}

bool ExperimentRunner::has_time() const {
  return Clock::now() < deadline_ && !interrupted();
}

bool ExperimentRunner::can_gain_privileges() const {
  return geteuid() == 0 && !project_.settings.privileged;
}

std::optional<Target> ExperimentRunner::available(const std::string& name) const {
  try {
    Target target = project_.settings.table.named(name);
    find_tools(target);
    return target;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<Observation> ExperimentRunner::observe(const std::string& test,
                                                     const Observation& red, const Setup& setup) {
  constexpr double kSecondsToSpare = 0.5;
  TestOptions options = options_;
  options.selection.names = {test};
  options.run_as = setup.run_as;
  options.privileged = setup.privileged;
  options.scope = {.programs = red.programs, .deadline = deadline_};
  options.repeat =
      red.status == Status::kBuildError
          ? 1
          : static_cast<int>(std::clamp(kSecondsToSpare / (red.seconds + 0.01), 1.0, 4.0));
  std::optional<Observation> seen = attempt(test, red, setup, options);
  // A partial build may lack a plug-in or a data file, so an unexpected failure is checked with a
  // whole build.
  if (!red.programs.empty() && project_.loose_files.empty() &&
      !(seen && (seen->passes() || seen->signature == red.signature))) {
    options.scope.programs.clear();
    seen = attempt(test, red, setup, options);
  }
  return seen;
}

bool ExperimentRunner::fails_after_others(const std::string& test, const Observation& red) {
  if (red.column == nullptr || project_.runs_tests_in_parallel()) {
    return false;
  }
  TestOptions options = options_;
  std::set<std::string>& names = options.selection.names.emplace();
  for (auto judged = red.column->tests.begin();
       judged != red.column->tests.end() && !names.contains(test); ++judged) {
    names.insert(judged->name);
  }
  options.scope.deadline = deadline_;
  const std::optional<Observation> seen =
      names.size() > 1 ? attempt(test, red, {red.target}, options) : std::nullopt;
  return seen && is_failure(seen->status);
}

std::optional<Observation> ExperimentRunner::attempt(const std::string& test,
                                                     const Observation& red, const Setup& setup,
                                                     const TestOptions& given) {
  if (!has_time()) {
    return std::nullopt;
  }
  TestOptions options = given;
  options.explains = !red.disregarded.empty();
  options.ceiling = deadline_ - Clock::now();
  Observer silent;
  const TargetResults column = evaluate(session_, project_, setup.target, options, silent);
  const auto judged = std::find_if(column.tests.begin(), column.tests.end(),
                                   [&](const JudgedTest& one) { return one.name == test; });
  const bool ran = judged != column.tests.end();
  std::optional<Result> result = ran ? judged->result : column.obstacle;
  if (!result && !column.broken_programs.empty()) {
    result = column.broken_programs.begin()->second;
  } else if (!result && test == kBuildRow) {
    result = column.stray_failure.value_or(Result{.status = Status::kPass});
  }
  const bool was_cut_short = result && result->status == Status::kTimeout && !has_time();
  if (!result || was_cut_short ||
      !(result->status == Status::kPass || result->status == Status::kFlaky ||
        is_failure(result->status))) {
    return std::nullopt;
  }
  return observation_of(column, *result, ran ? &*judged : nullptr, red.disregarded);
}

}  // namespace archmatrix
