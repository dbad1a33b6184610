// Runs tests on the project as it is at another commit, or with a part of a change.
#pragma once

#include "harness/check/revision.h"
#include "harness/run/evaluate.h"

namespace archmatrix {

// One target's results, by test.
using TestResults = std::map<std::string, Result>;

// A test that the column lacks shares the fate of its programs.
Result result_in(const TargetResults& column, const std::string& test,
                 const Strings& programs = {});

class Trials {
 public:
  Trials(Session& session, const Project& project, const TestOptions& tests);

  // Several threads may ask at once, but for the same commit.
  const std::optional<Project>& project_at(const std::string& commit);
  const fs::path& checkout_of(const std::string& commit);
  // `ran`, if given, gets all that the run found.
  TestResults run(const std::string& commit, const TargetResults& now,
                  const std::set<std::string>& names, int repeat, Observer& observer,
                  TargetResults* ran = nullptr);
  // From one thread.
  Result run_edited(const std::string& commit, const Checkout::Edit& edit, const TargetResults& now,
                    const std::string& test, std::chrono::steady_clock::time_point deadline);

 private:
  Session& session_;
  const TestOptions& tests_;
  Checkout checkout_;
  std::mutex mutex_;
  std::string checked_out_;
  std::optional<Project> revision_;
};

}  // namespace archmatrix
