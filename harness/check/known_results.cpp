#include "harness/check/known_results.h"

#include "harness/matrix/case_rows.h"
#include "harness/matrix/renderers.h"
#include "harness/support/cache.h"
#include "harness/support/error.h"

namespace archmatrix {

KnownResults::KnownResults(const Project& project, const std::string& commit,
                           const TargetResults& column, const TestOptions& options)
    : target_(column.target.name) {
  Strings identity{commit, column.toolchain, digest(project.build_arguments()),
                   read_file_or_empty(project.choice.settings_file),
                   std::to_string(options.timeout.value_or(Seconds(0)).count())};
  identity.push_back(digest_of(significant_environment(current_environment())));
  file_ = CacheEntry("commits/" + project.identity).folder() / (digest(identity) + ".results.json");
  try {
    tests_ = read_matrix(file_).tests;
    for (const TestRow& test : *tests_) {
      results_[test.name] = test.results.at(target_);
    }
  } catch (const Error&) {
    // Absent or damaged: nothing is known.
  }
}

std::optional<Result> KnownResults::result_of(const std::string& test) const {
  if (!tests_ || test == kBuildRow) {
    return std::nullopt;
  }
  const auto row = results_.find(test);
  if (row == results_.end()) {
    return undefined_result();
  }
  // A row that was never run is stored as not-run, with no reason.
  const Result& result = row->second;
  return result.status == Status::kNotRun ? std::nullopt : std::optional(result);
}

void KnownResults::learn(const TargetResults& column) {
  // After a failed build the list of tests may be short.
  if (column.obstacle || column.stray_failure || !column.broken_programs.empty()) {
    return;
  }
  for (const JudgedTest& judged : column.tests) {
    // These may be the machine's fault, and must not make a later run look mended.
    const Status status = judged.result.status;
    if (status != Status::kError && status != Status::kTimeout && status != Status::kBuildError) {
      results_[judged.name] = {.status = status,
                               .reason = judged.result.reason,
                               .cached = true,
                               .identity = judged.result.identity,
                               .cases = judged.result.cases};
      if (judged.result.has_detail(kCasesNote)) {
        results_[judged.name].details = {{kCasesNote, ""}};
      }
    }
  }
  tests_ = column.defined;
  for (TestRow& test : *tests_) {
    test.results[target_] = results_[test.name];
  }
  Matrix stored{.targets = {{target_}}, .tests = *tests_};
  add_case_rows(stored);
  write_file(file_, render_json(stored));
}

void remember_results(const Project& project, const std::vector<TargetResults>& results,
                      const Matrix& matrix, const TestOptions& options) {
  if (project.sources.commit.empty() || project.choice.suites ||
      ask_git(project.sources.root, {"status", "--porcelain", "--untracked-files=normal"}) != "") {
    return;
  }
  for (TargetResults column : results) {
    // A failure is only trusted if it was seen among all the other tests, and was not flaky.
    std::erase_if(column.tests, [&](const JudgedTest& judged) {
      return fails_run(judged.result.status) &&
             (!options.selection.takes_all() ||
              std::none_of(matrix.tests.begin(), matrix.tests.end(), [&](const TestRow& test) {
                return test.name == judged.name &&
                       test.results.at(column.target.name).status != Status::kFlaky;
              }));
    });
    KnownResults(project, project.sources.commit, column, options).learn(column);
  }
}

}  // namespace archmatrix
