// Learns as much about the base commit as a comparison needs, and no more: it is built and run
// only for the cells that are red now.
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

 private:
  using Cells = std::map<std::string, Result>;

  const std::optional<Project>& project_at(const std::string& commit);
  Cells run_cells(const std::string& commit, const TargetResults& now,
                  const std::set<std::string>& names, int repeat, Observer& observer,
                  TargetResults* ran = nullptr);
  Cells cells_for(const Matrix& matrix, const TargetResults& now, Observer& observer);
  std::vector<TestRow> listing(const TargetResults& now);

  Session& session_;
  const Project& project_;
  const TestOptions& tests_;
  BaseOptions options_;
  Checkout checkout_;
  std::mutex mutex_;
  std::string checked_out_;
  std::optional<Project> revision_;
};

}  // namespace archmatrix
