// The results of commits, kept in the cache so that `check` can tell which green cells were
// red at the base without running it.
#pragma once

#include "harness/run/round.h"

namespace archmatrix {

class KnownResults {
 public:
  // `column` supplies the target and its toolchain.
  KnownResults(const Project& project, const std::string& commit, const TargetResults& column,
               const TestOptions& options);

  // Every test that the commit defines on this target, if that is known; a row has a result only
  // if it has been run.
  const std::optional<std::vector<TestRow>>& tests() const { return tests_; }
  std::optional<Result> result_of(const std::string& test) const;

  void learn(const TargetResults& column);

 private:
  std::string target_;
  fs::path file_;
  std::optional<std::vector<TestRow>> tests_;
  std::map<std::string, Result> results_;
};

// Keeps a run's results, if the work tree is exactly its commit.
void remember_results(const Project& project, const std::vector<TargetResults>& results,
                      const Matrix& matrix, const TestOptions& options);

}  // namespace archmatrix
