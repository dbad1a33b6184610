#include "harness/matrix/case_rows.h"

#include <fmt/core.h>

#include <set>

#include "harness/matrix/compare.h"
#include "harness/matrix/identity.h"

namespace archmatrix {
namespace {

constexpr const char* kUnnamedHere = "its test does not name this case here";
constexpr const char* kTestDidNotRun = "its test did not run";

bool ends_early(const Result& test) {
  return contains(test.identity, mark::kEndsEarly) ||
         std::any_of(test.cases.begin(), test.cases.end(),
                     [](const CaseResult& one) { return one.status == Status::kNotRun; });
}

// For a case that only other targets name.
CaseResult unnamed_case(const Result& test, bool is_cut_short) {
  const bool has_died = test.status == Status::kCrash || test.status == Status::kTimeout;
  if (is_cut_short || (!test.has_detail(kCasesNote) &&
                       (has_died || (test.status == Status::kFail && test.cases.empty())))) {
    return {"", Status::kNotRun, kNeverReported, test.change == change::kFixed ? "" : test.change};
  }
  const bool ran = test.status != Status::kSkip && test.status != Status::kNotRun &&
                   test.status < Status::kBuildError;
  return {"", Status::kSkip, ran ? kUnnamedHere : kTestDidNotRun};
}

Result cell_of(const CaseResult& own, const Result& test, bool is_only_failure) {
  Result cell{.status = own.status, .reason = own.reason, .cached = test.cached};
  cell.change = own.change;
  if (!fails_run(own.status)) {
    return cell;
  }
  cell.log = test.log;
  if (fails_run(test.status) && test.status != Status::kUnexpectedPass) {
    cell.reproduce = test.reproduce;
    // The experiments ran the whole test, so they cannot tell two failing cases apart.
    cell.cause = is_only_failure && is_failure(own.status) ? test.cause : std::nullopt;
  } else if (own.status == Status::kNotRun) {
    cell.status = Status::kSkip;
  } else {
    cell.status = Status::kExpectedFailure;
    cell.reason = test.status == Status::kExpectedFailure ? test.reason : kAcceptedByRunner;
  }
  return cell;
}

// In the order of the first target that names each.
Strings names_of_cases(const Matrix& matrix, const TestRow& test) {
  Strings names;
  std::set<std::string_view> seen;
  for (const bool takes_unreported : {false, true}) {
    for (const TargetColumn& target : matrix.targets) {
      const std::vector<CaseResult>& cases = test.results.at(target.name).cases;
      for (const CaseResult& one : cases) {
        // A number stands for a case only if no target gave it a name.
        const bool is_wanted =
            one.reason != kNeverReported || (takes_unreported && names.size() < cases.size());
        if (is_wanted && seen.insert(one.name).second) {
          names.push_back(one.name);
        }
      }
    }
  }
  return names;
}

std::vector<TestRow> rows_of_cases(const Matrix& matrix, const TestRow& test) {
  const Strings names = names_of_cases(matrix, test);
  std::vector<TestRow> rows;
  if (names.size() < 2) {
    return rows;
  }
  for (const std::string& name : names) {
    rows.push_back(
        {fmt::format("{}{}{}", test.name, kCaseSeparator, name), test.labels, {}, test.name});
  }
  for (const auto& [target, result] : test.results) {
    std::map<std::string_view, const CaseResult*> own;
    size_t failures = 0;
    for (const CaseResult& one : result.cases) {
      own[one.name] = &one;
      failures += is_failure(one.status) || one.status == Status::kExpectedFailure ? 1 : 0;
    }
    const CaseResult unnamed = unnamed_case(result, ends_early(result));
    for (size_t index = 0; index < names.size(); ++index) {
      const auto found = own.find(names[index]);
      rows[index].results[target] =
          cell_of(found == own.end() ? unnamed : *found->second, result, failures == 1);
    }
  }
  return rows;
}

}  // namespace

bool names_all_cases(const Result& test) {
  const bool ran_to_its_end =
      test.status == Status::kPass || test.status == Status::kUnexpectedPass ||
      (!test.cases.empty() &&
       (test.status == Status::kFail || test.status == Status::kExpectedFailure));
  return ran_to_its_end && !test.has_detail(kCasesNote) && !ends_early(test);
}

void add_case_rows(Matrix& matrix) {
  std::vector<TestRow> all;
  all.reserve(matrix.tests.size());
  for (TestRow& test : matrix.tests) {
    std::vector<TestRow> rows = rows_of_cases(matrix, test);
    for (auto& [target, result] : test.results) {
      result.cases = {};
    }
    all.push_back(std::move(test));
    std::move(rows.begin(), rows.end(), std::back_inserter(all));
  }
  matrix.tests = std::move(all);
}

void fold_case_rows(Matrix& matrix) {
  std::vector<TestRow> tests;
  for (TestRow& row : matrix.tests) {
    const std::string prefix = fmt::format("{}{}", row.parent, kCaseSeparator);
    if (row.parent.empty() || tests.empty() || tests.back().name != row.parent ||
        !row.name.starts_with(prefix)) {
      row.parent.clear();
      tests.push_back(std::move(row));
      continue;
    }
    for (const auto& [target, cell] : row.results) {
      if (cell.reason != kUnnamedHere && cell.reason != kTestDidNotRun) {
        const Status status = cell.reason == kNeverReported ? Status::kNotRun : cell.status;
        tests.back().results.at(target).cases.push_back(
            {row.name.substr(prefix.size()), status, cell.reason, cell.change});
      }
    }
  }
  matrix.tests = std::move(tests);
}

}  // namespace archmatrix
