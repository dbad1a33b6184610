#include "harness/matrix/case_rows.h"

#include <gmock/gmock.h>

#include <random>

#include "harness/matrix/compare.h"
#include "harness/matrix/renderers.h"

namespace archmatrix {
namespace {

Result random_result(std::mt19937& random) {
  Result result{kStatuses[random() % std::size(kStatuses)].status};
  const Status statuses[] = {Status::kPass, Status::kFail, Status::kSkip, Status::kNotRun,
                             Status::kCrash};
  for (const char* name : {"a", "b", "c::d"}) {
    if (random() % 4 != 0) {
      result.cases.push_back({name, statuses[random() % std::size(statuses)]});
    }
  }
  return result;
}

TEST(CaseRows, NeverChangeAVerdictAndSurviveStoring) {
  std::mt19937 random(1);
  const TemporaryFolder folder;
  for (int round = 0; round < 500; ++round) {
    const auto random_matrix = [&] {
      return Matrix{
          .targets = {{"host"}, {"mips"}},
          .tests = {{"t", {}, {{"host", random_result(random)}, {"mips", random_result(random)}}}},
          .time = "2001"};
    };
    Matrix matrix = random_matrix();
    mark_changes(matrix, random_matrix());
    const std::pair verdicts(exit_code(matrix), exit_code_of_change(matrix));
    add_case_rows(matrix);
    ASSERT_EQ(std::pair(exit_code(matrix), exit_code_of_change(matrix)), verdicts)
        << render_json(matrix);
    write_file(folder.path() / "matrix.json", render_json(matrix));
    Matrix stored = read_matrix(folder.path() / "matrix.json");
    ASSERT_EQ(stored.tests.size(), 1U);
    add_case_rows(stored);
    ASSERT_EQ(stored.tests.size(), matrix.tests.size());
    for (const TestRow& row : matrix.tests) {
      const auto same = std::find_if(stored.tests.begin(), stored.tests.end(),
                                     [&](const TestRow& other) { return other.name == row.name; });
      ASSERT_EQ(same->results.at("mips").status, row.results.at("mips").status)
          << render_json(matrix);
    }
  }
}

TEST(CaseRows, AnotherTargetNamesTheCasesThatACrashCutOff) {
  const Result whole{.status = Status::kPass,
                     .cases = {{"a", Status::kPass}, {"b", Status::kPass}}};
  const Result cut{.status = Status::kCrash,
                   .cases = {{"a", Status::kPass}, {"2 of 2", Status::kNotRun, kNeverReported}}};
  Matrix matrix{.targets = {{"mips"}, {"host"}},
                .tests = {{"t", {}, {{"host", whole}, {"mips", cut}}}}};
  add_case_rows(matrix);
  ASSERT_EQ(matrix.tests.size(), 3U);
  EXPECT_EQ(matrix.tests[2].name, "t::b");
  EXPECT_EQ(matrix.tests[2].results.at("mips").status, Status::kNotRun);
}

}  // namespace
}  // namespace archmatrix
