#include <utility>

#include "harness/cli/progress.h"
#include "harness/cli/request.h"
#include "harness/judge/known_failures.h"
#include "harness/matrix/compare.h"
#include "harness/matrix/identity.h"
#include "harness/project/baseline_file.h"
#include "harness/run/assemble.h"
#include "harness/run/steadiness.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"

namespace archmatrix {
namespace {

bool is_recordable(const Result& result) {
  return fails_run(result.status) && result.status != Status::kUnexpectedPass;
}

// Keeps what the run says nothing about: other targets, and tests that were filtered out or
// skipped.
Baseline updated(const Baseline& old, const Matrix& matrix, bool has_every_test, bool only_prunes) {
  Baseline baseline = old;
  for (const TargetColumn& target : matrix.targets) {
    for (auto& [test, cells] : baseline) {
      if (has_every_test || test == kBuildRow) {
        cells.erase(target.name);
      }
    }
    for (const TestRow& test : matrix.tests) {
      const Result& result = test.results.at(target.name);
      const std::string name = valid_utf8(test.name);
      const bool was_there = old.contains(name) && old.at(name).contains(target.name);
      Strings marks = is_recordable(result) ? marks_for_baseline(result) : Strings{};
      const Strings before = was_there ? old.at(name).at(target.name) : Strings{};
      if (result.status == Status::kSkip && result.reason != kUndefinedHere && name != kBuildRow) {
        marks = before;
      } else if (only_prunes && !marks.empty()) {
        marks = before;
        for (const CaseResult& one : result.cases) {
          if (one.status == Status::kPass) {
            std::erase(marks, mark::kCase + one.name);
          }
        }
      }
      baseline[name][target.name] = marks;
      std::erase_if(baseline[name], [](const auto& cell) { return cell.second.empty(); });
    }
  }
  std::erase_if(baseline, [](const auto& entry) { return entry.second.empty(); });
  return baseline;
}

// The cells that have a mark which the other baseline lacks.
size_t cells_beyond(const Baseline& baseline, const Baseline& other) {
  size_t count = 0;
  for (const auto& [test, cells] : baseline) {
    for (const auto& [target, marks] : cells) {
      const bool is_there = other.contains(test) && other.at(test).contains(target);
      const auto is_shared = [&, &name = test, &where = target](const std::string& one) {
        return is_there && contains(other.at(name).at(where), one);
      };
      count += std::all_of(marks.begin(), marks.end(), is_shared) ? 0 : 1;
    }
  }
  return count;
}

}  // namespace

int baseline_command(const Options& options) {
  Request request = request_from(options);
  Project& project = request.project;
  const fs::path file = baseline_file_of(project);
  if (file.empty()) {
    throw Error("a baseline of the bundled suites goes beside your own settings; give --config");
  }
  const Baseline old = std::exchange(project.settings.baseline, {});
  Session session(options.cores());
  Progress progress(request.targets.size());
  const std::vector<TargetResults> results =
      evaluate_all(session, project, request.targets, request.tests, progress);
  Matrix today = assemble_matrix(project, results);
  if (today.tests.empty() || today.partial || exit_code(today) == 2) {
    progress.finish();
    publish(today, results, options, request.out);
    throw Error("the baseline is unchanged, because this run does not judge every cell");
  }
  in_parallel(options.prunes ? 0 : results.size(), [&](size_t index) {
    const Target& target = results[index].target;
    std::map<std::string, Result*> failures;
    for (TestRow& test : today.tests) {
      if (Result& result = test.results.at(target.name); is_recordable(result)) {
        progress.investigates("running the failures again, to see whether they vary");
        failures[test.name] = &result;
      }
    }
    widen_by_repetition(session, project, target, request.tests, failures);
  });
  throw_if_interrupted();
  const bool has_every_test = request.tests.selection.takes_all() && knows_its_tests(today);
  project.settings.baseline = updated(old, today, has_every_test, options.prunes);
  const Baseline& baseline = project.settings.baseline;
  if (baseline != old) {
    write_file(fs::weakly_canonical(file), baseline_text(baseline, file));
  }
  Matrix matrix = assemble_matrix(project, results);
  progress.finish();
  publish(matrix, results, options, request.out);
  fmt::print("{}: {} failing cells; added to {}, dropped from {}.\n", one_line(file.native()),
             cells_beyond(baseline, {}), cells_beyond(baseline, old), cells_beyond(old, baseline));
  return exit_code(matrix);
}

}  // namespace archmatrix
