// Learns as much about the base commit as a comparison needs, and no more: it is built and run
// only for the cells that are red now, or that may have lost coverage.
#pragma once

#include "harness/check/revision.h"
#include "harness/run/evaluate.h"

namespace archmatrix {

struct BaseOptions {
  std::string commit;
  bool runs_everything = false;  // so that every fix is found
  bool trusts_known_results = true;
};

class Base {
 public:
  Base(Session& session, const Project& project, const TestOptions& tests, BaseOptions options);

  // Marks the change of each cell of the matrix that `results` made.
  void compare(Matrix& matrix, const std::vector<TargetResults>& results, Observer& observer);
  // A flaky cell is only the change's fault if the base is steady, which takes repetition to show.
  void excuse_old_flakiness(Matrix& matrix, const std::vector<TargetResults>& results);
  // Adds the first bad commit to the details of regressed cells.
  void bisect(Matrix& matrix, const std::vector<TargetResults>& results);

  // Once compare() has run: the marks of a failure that the test did not have at the base, and
  // whether it has any or did not fail there.
  Strings marks_beyond_base(const std::string& target, const std::string& test,
                            const Result& failure) const;
  bool is_worse_than_base(const std::string& target, const std::string& test,
                          const Result& failure) const;

  // For experiments, from one thread.
  const fs::path& fresh_checkout();
  Result try_edit(const Checkout::Edit& edit, const TargetResults& now, const std::string& test,
                  std::chrono::steady_clock::time_point deadline);

 private:
  using Cells = std::map<std::string, Result>;

  const std::optional<Project>& project_at(const std::string& commit);
  Cells run_cells(const std::string& commit, const TargetResults& now,
                  const std::set<std::string>& names, int repeat, Observer& observer,
                  TargetResults* ran = nullptr);
  Cells cells_for(const Matrix& matrix, const TargetResults& now, bool is_first,
                  Observer& observer);
  void learn_variations(const Matrix& matrix, const TargetResults& now, Cells& cells,
                        Observer& observer);
  void revoke_known_failures(Matrix& matrix, const std::vector<TargetResults>& results);
  std::vector<TestRow> listing(const TargetResults& now);

  Session& session_;
  const Project& project_;
  const TestOptions& tests_;
  BaseOptions options_;
  Checkout checkout_;
  std::mutex mutex_;
  std::string checked_out_;
  std::optional<Project> revision_;
  std::map<std::string, Cells> columns_;  // by target
};

}  // namespace archmatrix
