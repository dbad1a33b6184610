#include "harness/matrix/compare.h"

#include <fmt/core.h>

#include <set>

#include "harness/matrix/case_rows.h"
#include "harness/matrix/identity.h"

namespace archmatrix {
namespace {

bool is_failing(Status status) {
  return is_failure(status) || status == Status::kFlaky || status == Status::kNotRun ||
         status == Status::kExpectedFailure;
}

bool is_undefined(const Result& result) {
  return result.status == Status::kSkip && result.reason == kUndefinedHere;
}

const char* change_between(const Result& before, const Result& now) {
  if (says_nothing(before) || says_nothing(now)) {
    return "";
  }
  if (is_undefined(before) != is_undefined(now)) {
    return is_undefined(now) ? change::kRemoved : change::kNew;
  }
  if (now.status == Status::kSkip) {
    return before.status == Status::kSkip ? change::kUnchanged : change::kSkipped;
  }
  if (!is_failing(now.status)) {
    return is_failing(before.status) ? change::kFixed : change::kUnchanged;
  }
  const bool stops_building = now.status == Status::kBuildError && before.status != now.status &&
                              before.status != Status::kExpectedFailure;
  return is_failing(before.status) && !stops_building ? change::kStillFailing : change::kRegressed;
}

const char* change_of_case(const CaseResult& now, const CaseResult* before, const Result& test,
                           bool could_be_new) {
  const char* own = before != nullptr        ? change_between({before->status}, {now.status})
                    : could_be_new           ? change::kNew
                    : is_failing(now.status) ? change::kRegressed
                                             : "";
  if (before != nullptr && before->status == Status::kNotRun) {
    own = is_failure(now.status)          ? change::kRegressed
          : now.status == Status::kNotRun ? change::kStillFailing
                                          : "";
  }
  // The test's identity has the last word, since a case's name may vary.
  return is_failing(now.status) && test.change == change::kStillFailing ? change::kStillFailing
                                                                        : own;
}

void mark_cases(Result& now, const Result& before) {
  std::map<std::string_view, const CaseResult*> earlier;
  for (const CaseResult& one : before.cases) {
    earlier[one.name] = &one;
  }
  const bool could_be_new = names_all_cases(before) || is_undefined(before);
  std::multiset<std::string> arrivals;
  for (CaseResult& one : now.cases) {
    const auto old = earlier.extract(one.name);
    one.change = change_of_case(one, old ? old.mapped() : nullptr, now, could_be_new);
    if (!old) {
      arrivals.insert(steady_message(" " + one.name));
    }
  }
  const bool leaves_early = now.status == Status::kPass && contains(now.identity, mark::kEndsEarly);
  if (!(names_all_cases(now) || leaves_early) || now.cached) {
    return;
  }
  for (const CaseResult& old : before.cases) {
    if (earlier.contains(old.name) && old.status != Status::kSkip && old.reason != kNeverReported &&
        arrivals.extract(steady_message(" " + old.name)).empty()) {
      now.cases.push_back(
          leaves_early ? CaseResult{old.name, Status::kSkip, "its test exits before this case",
                                    change::kSkipped}
                       : CaseResult{old.name, Status::kSkip, kUndefinedHere, change::kRemoved});
    }
  }
}

// Cases are told only where they say more than their test does.
bool is_worth_naming(const TestRow& row, const Result& cell, const Result& test) {
  return row.parent.empty() || (cell.status != Status::kNotRun && test.change != change::kNew &&
                                cell.change != change::kStillFailing);
}

// A failure with a new mark has regressed.
void mark_change(Result& now, const Result& before) {
  std::erase_if(now.cases, [](const CaseResult& one) { return one.change == change::kRemoved; });
  now.change = change_between(before, now);
  if (now.change == change::kStillFailing && !before.identity.empty()) {
    if (const Strings marks = new_marks(before.identity, now); !marks.empty()) {
      now.change = change::kRegressed;
      tell_new_marks(now, marks);
    }
  }
  if (!now.change.empty()) {
    mark_cases(now, before);
  }
}

}  // namespace

bool says_nothing(const Result& result) {
  return result.status == Status::kError ||
         (result.status == Status::kNotRun && result.reason == kInterrupted);
}

bool knows_its_tests(const Matrix& matrix) {
  return !matrix.partial &&
         std::none_of(matrix.tests.begin(), matrix.tests.end(), [](const TestRow& test) {
           return std::all_of(test.results.begin(), test.results.end(), [](const auto& cell) {
             return cell.second.status == Status::kBuildError ||
                    cell.second.status == Status::kError;
           });
         });
}

void mark_changes(Matrix& now, const Matrix& before) {
  std::map<std::string_view, const TestRow*> earlier;
  for (const TestRow& test : before.tests) {
    earlier[test.name] = &test;
  }
  const Result undefined = undefined_result();
  for (TestRow& test : now.tests) {
    const auto row = earlier.extract(test.name);
    for (auto& [target, result] : test.results) {
      if (!row) {
        // The build has a row only while it is broken.
        mark_change(result, test.name == kBuildRow ? Result{.status = Status::kPass} : undefined);
      } else if (const auto cell = row.mapped()->results.find(target);
                 cell != row.mapped()->results.end()) {
        mark_change(result, cell->second);
      }
      // These rows are skips wherever there is nothing to tell.
      if ((test.name == kBuildRow || is_hook_row(test.name)) && result.change == change::kSkipped) {
        result.change = change::kUnchanged;
      }
    }
  }
  if (!knows_its_tests(now)) {
    return;
  }
  for (const TestRow& test : before.tests) {
    const bool was_removed_before =
        std::all_of(test.results.begin(), test.results.end(),
                    [](const auto& cell) { return is_undefined(cell.second); });
    if (earlier.contains(test.name) && test.name != kBuildRow &&
        (test.results.empty() || !was_removed_before)) {
      TestRow& gone = now.tests.emplace_back(TestRow{test.name, test.labels});
      for (const TargetColumn& target : now.targets) {
        gone.results[target.name] = undefined;
        gone.results[target.name].change = change::kRemoved;
      }
    }
  }
}

bool is_broken_by_change(const Result& result) {
  return fails_run(result.status) && result.status != Status::kUnexpectedPass &&
         (result.change == change::kRegressed || result.change == change::kNew);
}

bool loses_coverage(const Matrix& matrix) {
  return std::any_of(matrix.tests.begin(), matrix.tests.end(), [](const TestRow& test) {
    return std::any_of(test.results.begin(), test.results.end(), [](const auto& cell) {
      return cell.second.change == change::kSkipped || cell.second.change == change::kRemoved;
    });
  });
}

int exit_code_of_change(const Matrix& matrix) {
  int code = emptiness(matrix).empty() && !matrix.partial ? 0 : 2;
  for (const TestRow& test : matrix.tests) {
    for (const auto& [target, result] : test.results) {
      if (!test.parent.empty()) {
        continue;
      }
      // A failure that could not be compared may be the change's.
      const bool is_unjudged = fails_run(result.status) && result.change.empty();
      code = std::max(code, is_unjudged ? 2 : is_broken_by_change(result) ? 1 : 0);
    }
  }
  return code;
}

Strings summarise_changes(const Matrix& matrix) {
  constexpr const char* kAccepted = "newly failing, but accepted";
  constexpr size_t kMostNamed = 20;
  Strings summary;
  for (const std::string kind : {change::kRegressed, kAccepted, change::kNew, change::kFixed,
                                 change::kStillFailing, change::kSkipped, change::kRemoved}) {
    Strings named;
    size_t count = 0;
    const TestRow* parent = matrix.tests.data();
    for (const TestRow& test : matrix.tests) {
      parent = test.parent.empty() ? &test : parent;
      Strings targets;
      for (const TargetColumn& target : matrix.targets) {
        const Result& cell = test.results.at(target.name);
        // A known failure, a baseline or the test's own runner may accept what regressed.
        const bool is_accepted = cell.change == change::kRegressed && !fails_run(cell.status);
        if ((is_accepted ? kAccepted : cell.change) == kind &&
            is_worth_naming(test, cell, parent->results.at(target.name))) {
          targets.push_back(target.name);
        }
      }
      if (!targets.empty() && ++count <= kMostNamed) {
        const bool is_everywhere = targets.size() == matrix.targets.size();
        named.push_back(is_everywhere ? test.name
                                      : fmt::format("{} ({})", test.name, join(targets, ", ")));
      }
    }
    if (count > 0) {
      summary.push_back(fmt::format("{} {}: {}{}", count, replace_all(kind, "-", " "),
                                    join(named, "; "), count > kMostNamed ? "; …" : ""));
    }
  }
  return summary;
}

}  // namespace archmatrix
