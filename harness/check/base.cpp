#include "harness/check/base.h"

#include "harness/check/known_results.h"
#include "harness/check/renames.h"
#include "harness/judge/known_failures.h"
#include "harness/matrix/compare.h"
#include "harness/matrix/identity.h"
#include "harness/run/steadiness.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"

namespace archmatrix {
namespace {

// Whether a cell that is not red may still hide something that the change did.
bool may_hide_change(const TestRow& test, const TargetResults& now, bool is_first) {
  const Result& result = test.results.at(now.target.name);
  if (result.status == Status::kSkip) {
    return !now.obstacle && test.name != kBuildRow && !is_hook_row(test.name);
  }
  if (result.status == Status::kExpectedFailure) {
    return result.reason != kInBaseline;
  }
  // One target shows the cases that are gone. Another matters only where it runs fewer.
  const auto passes = [](const Result& cell) {
    return std::count_if(cell.cases.begin(), cell.cases.end(),
                         [](const CaseResult& one) { return one.status == Status::kPass; });
  };
  const bool runs_fewer =
      static_cast<size_t>(passes(result)) < result.cases.size() ||
      std::any_of(test.results.begin(), test.results.end(),
                  [&](const auto& cell) { return passes(cell.second) > passes(result); });
  return !result.cached && (runs_fewer || (is_first && !result.cases.empty()));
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
      trials_(session, project, tests) {}

TestResults Base::cells_for(const Matrix& matrix, const TargetResults& now, bool is_first,
                            Observer& observer) {
  KnownResults known(project_, options_.commit, now, tests_);
  const std::string& target = now.target.name;
  TestResults cells;
  std::set<std::string> wanted;
  for (const TestRow& test : matrix.tests) {
    const Status status = test.results.at(target).status;
    // A stored result of the base may have been luck, or due to a file outside git. So it can show
    // that a green cell is fixed, but a red cell needs the base run again.
    const std::optional<Result> result = options_.trusts_known_results && !fails_run(status)
                                             ? known.result_of(test.name)
                                             : std::nullopt;
    if (result && !(options_.runs_everything && is_failure(result->status))) {
      cells[test.name] = *result;
    } else if (status != Status::kError && (fails_run(status) || options_.runs_everything ||
                                            may_hide_change(test, now, is_first))) {
      wanted.insert(test.name);
    }
  }
  if (wanted.empty()) {
    return cells;
  }
  TargetResults ran;
  TestResults fresh = trials_.run(options_.commit, now, wanted, 1, observer, &ran);
  // A test may fail at the base only because the tests before it were left out, which would hide a
  // regression.
  const bool is_in_doubt =
      std::any_of(matrix.tests.begin(), matrix.tests.end(), [&](const TestRow& test) {
        const auto before = fresh.find(test.name);
        return before != fresh.end() && is_failure(before->second.status) &&
               before->second.status != Status::kBuildError &&
               (!passes_somewhere(test) ||
                before->second.identity != test.results.at(target).identity);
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
      fresh = trials_.run(options_.commit, now, wanted, 1, observer, &ran);
    }
  }
  if (!interrupted()) {
    known.learn(ran);
  }
  cells.merge(fresh);
  return cells;
}

// The base's failures that the matrix does not seem to repeat.
std::map<std::string, Result*> Base::differing_failures(const Matrix& matrix,
                                                        const std::string& target) {
  TestResults& cells = columns_.at(target);
  std::map<std::string, Result*> differing;
  for (const TestRow& test : matrix.tests) {
    const auto before = cells.find(test.name);
    const Result& result = test.results.at(target);
    if (before != cells.end() && !before->second.identity.empty() && result.reason != kInBaseline &&
        !new_marks(before->second.identity, result).empty()) {
      differing[test.name] = &before->second;
    }
  }
  return differing;
}

// A failure is new only if the base does not sometimes fail in that way too.
void Base::learn_variations(const Matrix& matrix, const TargetResults& now, Observer& observer) {
  const std::map<std::string, Result*> doubted = differing_failures(matrix, now.target.name);
  if (doubted.empty()) {
    return;
  }
  if (const std::optional<Project>& project = trials_.project_at(options_.commit)) {
    observer.investigates("running old failures again at the base, to see whether they vary");
    widen_by_repetition(session_, *project, now.target, tests_, doubted);
  }
}

void Base::follow_renames(const Project& changed, const Matrix& matrix) {
  std::optional<Renames> renames;
  try {
    for (const auto& [target, cells] : columns_) {
      const std::map<std::string, Result*> doubted = differing_failures(matrix, target);
      for (const TestRow& test : matrix.tests) {
        if (doubted.contains(test.name)) {
          (renames ? *renames
                   : renames.emplace(
                         Hunks(trials_.checkout_of(options_.commit), repository_of(changed))))
              .carry_over(doubted.at(test.name)->identity, test.results.at(target));
        }
      }
    }
  } catch (const std::runtime_error&) {
    // A change that cannot be cut into hunks is compared by its marks as they are.
  }
}

// An entry that the base already has was written for the old failure, and not for a new one.
void Base::revoke_known_failures(Matrix& matrix, const std::vector<TargetResults>& results) {
  for (TestRow& test : matrix.tests) {
    for (const TargetResults& now : results) {
      Result& result = test.results.at(now.target.name);
      if (result.status != Status::kExpectedFailure || result.reason == kInBaseline ||
          result.change != change::kRegressed || !result.has_detail(kNewMarksDetail)) {
        continue;
      }
      Result before = columns_.at(now.target.name).at(test.name);
      if (const std::optional<Project>& project = trials_.project_at(options_.commit)) {
        apply_known_failures(project->settings, test.name, now.target.name, before);
      }
      const Result unexcused = result_in(now, test.name);
      if (before.reason == result.reason && is_failure(unexcused.status)) {
        result.details.push_back({"known", "the entry is for another failure: " + result.reason});
        result.status = unexcused.status;
        result.reason = unexcused.reason;
      }
    }
  }
}

Strings Base::marks_beyond_base(const std::string& target, const std::string& test,
                                const Result& failure) const {
  const TestResults& cells = columns_.at(target);
  return new_marks(cells.contains(test) ? cells.at(test).identity : Strings{}, failure);
}

bool Base::is_worse_than_base(const std::string& target, const std::string& test,
                              const Result& failure) const {
  return failure.identity.empty() || !marks_beyond_base(target, test, failure).empty();
}

// The base's tests on one target, which shows the tests that have come and gone.
std::vector<TestRow> Base::listing(const TargetResults& now) {
  KnownResults known(project_, options_.commit, now, tests_);
  if (options_.trusts_known_results && known.tests()) {
    return *known.tests();
  }
  const std::optional<Project>& project = trials_.project_at(options_.commit);
  if (!project) {
    return {};
  }
  Observer silent;
  const TargetResults listed =
      evaluate(session_, *project, now.target, {.scope = {.lists_only = true}}, silent);
  known.learn(listed);
  return listed.defined;
}

void Base::compare(const Project& changed, Matrix& matrix,
                   const std::vector<TargetResults>& results, Observer& observer) {
  const auto listed = std::find_if(results.begin(), results.end(),
                                   [](const TargetResults& column) { return !column.obstacle; });
  for (const TargetResults& column : results) {
    columns_[column.target.name] = {};
  }
  in_parallel(results.size(), [&](size_t index) {
    const TargetResults& now = results[index];
    columns_.at(now.target.name) =
        cells_for(matrix, now, listed != results.end() && &now == &*listed, observer);
    learn_variations(matrix, now, observer);
  });
  follow_renames(changed, matrix);

  std::map<std::string, TestRow> rows;
  for (const TestRow& test : matrix.tests) {
    rows[test.name] = {test.name};
  }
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
          rows[test.name].results[target] = undefined_result();
        }
      }
    }
  }
  for (const auto& [target, cells] : columns_) {
    for (const auto& [name, result] : cells) {
      if (rows.contains(name)) {
        rows[name].results[target] = result;
      }
    }
  }
  Matrix before;
  for (auto& [name, row] : rows) {
    before.tests.push_back(std::move(row));
  }
  mark_changes(matrix, before);
  revoke_known_failures(matrix, results);
  for (TestRow& test : matrix.tests) {
    for (const auto& [target, cells] : columns_) {
      if (const auto cell = cells.find(test.name);
          cell != cells.end() && cell->second.status == Status::kError) {
        test.results.at(target).details.push_back(
            {"base", "could not be run: " + cell->second.reason});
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
            trials_.run(options_.commit, now, {test.name}, kRepetitions, silent)[test.name].status;
        result.change = before == Status::kFlaky ? change::kStillFailing : change::kRegressed;
      }
    }
  }
}

}  // namespace archmatrix
