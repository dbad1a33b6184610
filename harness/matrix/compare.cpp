#include "harness/matrix/compare.h"

#include <fmt/core.h>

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
  if (!is_failing(now.status)) {
    return is_failing(before.status) && now.status != Status::kSkip ? change::kFixed
                                                                    : change::kUnchanged;
  }
  const bool stops_building = now.status == Status::kBuildError && before.status != now.status &&
                              before.status != Status::kExpectedFailure;
  return is_failing(before.status) && !stops_building ? change::kStillFailing : change::kRegressed;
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
  const Result undefined{.status = Status::kSkip, .reason = kUndefinedHere};
  for (TestRow& test : now.tests) {
    const auto row = earlier.extract(test.name);
    for (auto& [target, result] : test.results) {
      if (!row) {
        // The build has a row only while it is broken.
        result.change = change_between(
            test.name == kBuildRow ? Result{.status = Status::kPass} : undefined, result);
      } else if (const auto cell = row.mapped()->results.find(target);
                 cell != row.mapped()->results.end()) {
        result.change = change_between(cell->second, result);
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

int exit_code_of_change(const Matrix& matrix) {
  int code = emptiness(matrix).empty() && !matrix.partial ? 0 : 2;
  for (const TestRow& test : matrix.tests) {
    for (const auto& [target, result] : test.results) {
      // A failure that could not be compared may be the change's.
      const bool is_unjudged = fails_run(result.status) && result.change.empty();
      code = std::max(code, is_unjudged ? 2 : is_broken_by_change(result) ? 1 : 0);
    }
  }
  return code;
}

Strings summarise_changes(const Matrix& matrix) {
  constexpr size_t kMostNamed = 20;
  Strings summary;
  for (const std::string kind : {change::kRegressed, change::kNew, change::kFixed,
                                 change::kStillFailing, change::kRemoved}) {
    Strings named;
    size_t count = 0;
    for (const TestRow& test : matrix.tests) {
      Strings targets;
      for (const TargetColumn& target : matrix.targets) {
        if (test.results.at(target.name).change == kind) {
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
