// Learns as much about the base commit as a comparison needs, and no more: it is built and run
// only for the cells that are red now, or that may have lost coverage.
#pragma once

#include "harness/check/trials.h"

namespace archmatrix {

struct BaseOptions {
  std::string commit;
  bool runs_everything = false;  // so that every fix is found
  bool trusts_known_results = true;
};

class Base {
 public:
  Base(Session& session, const Project& project, const TestOptions& tests, BaseOptions options);

  // Marks the change of each cell of the matrix, which the changed project's `results` made.
  void compare(const Project& changed, Matrix& matrix, const std::vector<TargetResults>& results,
               Observer& observer);
  // A flaky cell is only the change's fault if the base is steady, which takes repetition to show.
  void excuse_old_flakiness(Matrix& matrix, const std::vector<TargetResults>& results);

  // Once compare() has run: the marks of a failure that the test did not have at the base, and
  // whether it has any or did not fail there.
  Strings marks_beyond_base(const std::string& target, const std::string& test,
                            const Result& failure) const;
  bool is_worse_than_base(const std::string& target, const std::string& test,
                          const Result& failure) const;

  const std::string& commit() const { return options_.commit; }
  Trials& trials() { return trials_; }

 private:
  TestResults cells_for(const Matrix& matrix, const TargetResults& now, bool is_first,
                        Observer& observer);
  std::map<std::string, Result*> differing_failures(const Matrix& matrix,
                                                    const std::string& target);
  void learn_variations(const Matrix& matrix, const TargetResults& now, Observer& observer);
  void follow_renames(const Project& changed, const Matrix& matrix);
  void revoke_known_failures(Matrix& matrix, const std::vector<TargetResults>& results);
  std::vector<TestRow> listing(const TargetResults& now);

  Session& session_;
  const Project& project_;
  const TestOptions& tests_;
  BaseOptions options_;
  Trials trials_;
  std::map<std::string, TestResults> columns_;  // by target
};

}  // namespace archmatrix
