#include "harness/check/base.h"

#include "harness/check/known_results.h"
#include "harness/diagnose/observation.h"
#include "harness/matrix/compare.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"

namespace archmatrix {
namespace {

const Result kUndefined{.status = Status::kSkip, .reason = kUndefinedHere};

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
  return kUndefined;
}

bool fails_alike(const TargetResults& column, const Result& one, const Result& other) {
  return observation_of(column, one, nullptr).signature ==
         observation_of(column, other, nullptr).signature;
}

bool passes_somewhere(const TestRow& test) {
  return std::any_of(test.results.begin(), test.results.end(),
                     [](const auto& cell) { return cell.second.status == Status::kPass; });
}

}  // namespace

Base::Base(Session& session, const Project& project, const TestOptions& tests, BaseOptions options)
    : session_(session),
      project_(project),
      tests_(tests),
      options_(std::move(options)),
      checkout_(project, "base") {}

const std::optional<Project>& Base::project_at(const std::string& commit) {
  const std::lock_guard lock(mutex_);
  if (checked_out_ != commit) {
    revision_ = checkout_.at(commit);
    checked_out_ = commit;
  }
  return revision_;
}

Base::Cells Base::run_cells(const std::string& commit, const TargetResults& now,
                            const std::set<std::string>& names, int repeat, Observer& observer,
                            TargetResults* ran) {
  TargetResults column{now.target};
  if (const std::optional<Project>& project = project_at(commit)) {
    TestOptions options = tests_;
    options.selection = {.names = names};
    options.repeat = repeat;
    column = evaluate(session_, *project, now.target, options, observer);
  }
  Cells cells;
  for (const std::string& name : names) {
    cells[name] = result_in(column, name, {});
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

Base::Cells Base::cells_for(const Matrix& matrix, const TargetResults& now, Observer& observer) {
  KnownResults known(project_, options_.commit, now, tests_);
  const std::string& target = now.target.name;
  Cells cells;
  std::set<std::string> wanted;
  for (const TestRow& test : matrix.tests) {
    const Status status = test.results.at(target).status;
    // A stored result of the base may have been luck, or due to a file outside git. So it can show
    // that a green cell is fixed, but a red cell needs the base run again.
    const std::optional<Result> result = options_.trusts_known_results && !fails_run(status)
                                             ? known.result_of(test.name)
                                             : std::nullopt;
    if (result) {
      cells[test.name] = *result;
    } else if (status != Status::kError && (fails_run(status) || options_.runs_everything)) {
      wanted.insert(test.name);
    }
  }
  if (wanted.empty()) {
    return cells;
  }
  TargetResults ran;
  Cells fresh = run_cells(options_.commit, now, wanted, 1, observer, &ran);
  // A test may fail at the base only because the tests before it were left out, which would hide a
  // regression.
  const bool is_in_doubt =
      std::any_of(matrix.tests.begin(), matrix.tests.end(), [&](const TestRow& test) {
        const auto before = fresh.find(test.name);
        return before != fresh.end() && is_failure(before->second.status) &&
               before->second.status != Status::kBuildError &&
               (!passes_somewhere(test) ||
                !fails_alike(now, before->second, test.results.at(target)));
      });
  if (is_in_doubt && !project_.runs_tests_in_parallel()) {
    std::set<std::string> earlier;
    for (const TestRow& test : ran.defined) {
      earlier.insert(test.name);
      if (fresh.contains(test.name)) {
        wanted.merge(earlier);
      }
    }
    if (wanted.size() > fresh.size()) {
      fresh = run_cells(options_.commit, now, wanted, 1, observer, &ran);
    }
  }
  // A build that was broken before is no excuse for breaking it in another way.
  if (fresh.contains(kBuildRow) && now.stray_failure &&
      !fails_alike(now, fresh[kBuildRow], *now.stray_failure)) {
    fresh[kBuildRow].status =
        fresh[kBuildRow].status == Status::kError ? Status::kError : Status::kPass;
  }
  if (!interrupted()) {
    known.learn(ran);
  }
  cells.merge(fresh);
  return cells;
}

// The base's tests on one target, which shows the tests that have come and gone.
std::vector<TestRow> Base::listing(const TargetResults& now) {
  KnownResults known(project_, options_.commit, now, tests_);
  if (options_.trusts_known_results && known.tests()) {
    return *known.tests();
  }
  const std::optional<Project>& project = project_at(options_.commit);
  if (!project) {
    return {};
  }
  Observer silent;
  const TargetResults listed =
      evaluate(session_, *project, now.target, {.scope = {.lists_only = true}}, silent);
  known.learn(listed);
  return listed.defined;
}

void Base::compare(Matrix& matrix, const std::vector<TargetResults>& results, Observer& observer) {
  std::vector<Cells> columns(results.size());
  in_parallel(results.size(),
              [&](size_t index) { columns[index] = cells_for(matrix, results[index], observer); });

  std::map<std::string, TestRow> rows;
  for (const TestRow& test : matrix.tests) {
    rows[test.name] = {test.name};
  }
  const auto listed = std::find_if(results.begin(), results.end(),
                                   [](const TargetResults& column) { return !column.obstacle; });
  if (listed != results.end()) {
    std::set<std::string> gained;
    for (const TestRow& test : listed->defined) {
      gained.insert(test.name);
    }
    for (const TestRow& test : listing(*listed)) {
      if (gained.erase(test.name) == 0 && tests_.selection.takes(test.name, test.labels)) {
        rows.try_emplace(test.name, TestRow{test.name, test.labels});
      }
    }
    for (const TestRow& test : matrix.tests) {
      for (const auto& [target, result] : test.results) {
        if (gained.contains(test.name) && !fails_run(result.status)) {
          rows[test.name].results[target] = kUndefined;
        }
      }
    }
  }
  for (size_t index = 0; index < results.size(); ++index) {
    for (const auto& [name, result] : columns[index]) {
      if (rows.contains(name)) {
        rows[name].results[results[index].target.name] = result;
      }
    }
  }
  Matrix before;
  for (auto& [name, row] : rows) {
    before.tests.push_back(std::move(row));
  }
  mark_changes(matrix, before);
  for (TestRow& test : matrix.tests) {
    for (size_t index = 0; index < results.size(); ++index) {
      const auto cell = columns[index].find(test.name);
      if (cell != columns[index].end() && cell->second.status == Status::kError) {
        test.results.at(results[index].target.name)
            .details.push_back({"base", "could not be run: " + cell->second.reason});
      }
    }
  }
}

void Base::excuse_old_flakiness(Matrix& matrix, const std::vector<TargetResults>& results) {
  constexpr int kRepetitions = 20;
  Observer silent;
  for (TestRow& test : matrix.tests) {
    for (const TargetResults& now : results) {
      Result& result = test.results.at(now.target.name);
      if (result.status == Status::kFlaky && result.change == change::kRegressed) {
        const Status before =
            run_cells(options_.commit, now, {test.name}, kRepetitions, silent)[test.name].status;
        result.change = before == Status::kFlaky ? change::kStillFailing : change::kRegressed;
      }
    }
  }
}

}  // namespace archmatrix
