#include "harness/check/bisect.h"

#include "harness/check/minimise.h"
#include "harness/matrix/compare.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"

namespace archmatrix {
namespace {

// The commits among which the first bad one lies: one, unless some could not be tested. None if
// the last commit is good.
Strings first_bad(const Strings& commits,
                  const std::function<Health(const std::string&)>& health_of) {
  // The commit past the end stands for the uncommitted changes, which are known to be bad.
  size_t first = 0;
  size_t bad = commits.size();
  std::set<size_t> untestable;
  while (true) {
    std::vector<size_t> open;
    for (size_t index = first; index < bad; ++index) {
      if (!untestable.contains(index)) {
        open.push_back(index);
      }
    }
    if (open.empty()) {
      return {commits.begin() + static_cast<ptrdiff_t>(first),
              commits.begin() + static_cast<ptrdiff_t>(std::min(bad + 1, commits.size()))};
    }
    const size_t middle = open[open.size() / 2];
    switch (health_of(commits[middle])) {
      case Health::kGood:
        first = middle + 1;
        break;
      case Health::kBad:
        bad = middle;
        break;
      case Health::kUntestable:
        untestable.insert(middle);
        break;
    }
  }
}

std::string describe(const fs::path& repository, const Strings& culprits) {
  if (culprits.empty()) {
    return "no commit is bad: it is in the changes that are not committed";
  }
  Strings arguments{"log", "--no-walk=unsorted", "--format=%H %s"};
  append(arguments, culprits);
  return (culprits.size() == 1 ? "first bad commit: "
                               : "some commits cannot be tested; the first bad one is among\n") +
         trim(ask_git(repository, arguments).value_or(join(culprits, "\n")));
}

}  // namespace

void bisect(Base& base, const Project& project, const std::vector<TargetResults>& results,
            Matrix& matrix) {
  const fs::path repository = repository_of(project);
  const Strings commits = lines(
      ask_git(repository, {"rev-list", "--reverse", "--first-parent", base.commit() + "..HEAD"})
          .value_or(""));
  Observer silent;
  // One run of a commit answers for every test that regressed on that target.
  std::map<std::pair<std::string, std::string>, TestResults> runs;
  for (TestRow& test : matrix.tests) {
    const auto is_regressed = [&](const TestRow& row, const TargetResults& column) {
      const Result& result = row.results.at(column.target.name);
      return result.change == change::kRegressed && is_failure(result.status);
    };
    const auto column = std::find_if(results.begin(), results.end(), [&](const TargetResults& one) {
      return is_regressed(test, one);
    });
    if (column == results.end()) {
      continue;
    }
    std::set<std::string> names;
    for (const TestRow& other : matrix.tests) {
      if (is_regressed(other, *column)) {
        names.insert(other.name);
      }
    }
    Result& result = test.results.at(column->target.name);
    const Strings culprits = first_bad(commits, [&](const std::string& commit) {
      TestResults& cells = runs[{commit, column->target.name}];
      if (cells.empty()) {
        cells = base.trials().run(commit, *column, names, 1, silent);
      }
      throw_if_interrupted();
      const Status status = cells[test.name].status;
      if (result.status == Status::kBuildError && status != Status::kError) {
        return status == Status::kBuildError ? Health::kBad : Health::kGood;
      }
      if (status == Status::kBuildError || status == Status::kError || status == Status::kNotRun) {
        return Health::kUntestable;
      }
      // An old failure is good, where the regression is that it fails in a new way.
      return is_failure(status) &&
                     base.is_worse_than_base(column->target.name, test.name, cells[test.name])
                 ? Health::kBad
                 : Health::kGood;
    });
    result.details.push_back({"bisect", describe(repository, culprits)});
  }
}

}  // namespace archmatrix
