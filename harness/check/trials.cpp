#include "harness/check/trials.h"

#include "harness/support/error.h"

namespace archmatrix {
namespace {

Strings programs_of(const TargetResults& column, const std::string& test) {
  const auto judged = std::find_if(column.tests.begin(), column.tests.end(),
                                   [&](const JudgedTest& one) { return one.name == test; });
  return judged == column.tests.end() ? Strings{} : judged->programs;
}

}  // namespace

Result result_in(const TargetResults& column, const std::string& test, const Strings& programs) {
  if (column.obstacle) {
    return *column.obstacle;
  }
  if (test == kBuildRow) {
    return column.stray_failure.value_or(Result{.status = Status::kPass});
  }
  for (const JudgedTest& judged : column.tests) {
    if (judged.name == test) {
      return judged.result;
    }
  }
  for (const std::string& program : programs) {
    if (column.broken_programs.contains(program)) {
      return column.broken_programs.at(program);
    }
  }
  return undefined_result();
}

Trials::Trials(Session& session, const Project& project, const TestOptions& tests)
    : session_(session), tests_(tests), checkout_(project, "base") {}

const std::optional<Project>& Trials::project_at(const std::string& commit) {
  const std::lock_guard lock(mutex_);
  if (checked_out_ != commit) {
    revision_ = checkout_.at(commit);
    checked_out_ = commit;
  }
  return revision_;
}

TestResults Trials::run(const std::string& commit, const TargetResults& now,
                        const std::set<std::string>& names, int repeat, Observer& observer,
                        TargetResults* ran) {
  TargetResults column{now.target};
  if (const std::optional<Project>& project = project_at(commit)) {
    TestOptions options = tests_;
    options.selection = {.names = names};
    options.repeat = repeat;
    column = evaluate(session_, *project, now.target, options, observer);
  }
  TestResults cells;
  for (const std::string& name : names) {
    cells[name] = result_in(column, name);
  }
  for (const JudgedTest& judged : now.tests) {
    if (names.contains(judged.name)) {
      cells[judged.name] = result_in(column, judged.name, judged.programs);
    }
  }
  if (ran != nullptr) {
    *ran = std::move(column);
  }
  return cells;
}

const fs::path& Trials::checkout_of(const std::string& commit) {
  project_at(commit);
  return checkout_.folder();
}

Result Trials::run_edited(const std::string& commit, const Checkout::Edit& edit,
                          const TargetResults& now, const std::string& test,
                          std::chrono::steady_clock::time_point deadline) {
  checked_out_.clear();
  std::optional<Project> project;
  try {
    project = checkout_.at(commit, edit);
  } catch (const Error&) {
    // Half of a change may leave settings that cannot be read.
  }
  if (!project) {
    return undefined_result();
  }
  TestOptions options{
      .selection = {.names = std::set{test}}, .timeout = tests_.timeout, .seed = tests_.seed};
  options.scope.deadline = deadline;
  options.ceiling = deadline - std::chrono::steady_clock::now();
  Observer silent;
  return result_in(evaluate(session_, *project, now.target, options, silent), test,
                   programs_of(now, test));
}

}  // namespace archmatrix
