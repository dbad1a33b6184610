// Finds the cases inside the tests of one round. Where a framework leaves some unnamed, its program
// is asked for a list, but only after the last test, so that asking can disturb none.
#pragma once

#include "harness/cases/cases.h"
#include "harness/explain/source_lines.h"
#include "harness/run/dispatcher.h"

namespace archmatrix {

class CaseCollector {
 public:
  CaseCollector(const Plan& plan, fs::path workspace)
      : plan_(plan), workspace_(std::move(workspace)) {}

  // Gives the result the cases that its output or its JUnit files name.
  void read(FinishedTest& finished, const std::string& output);
  // Adds the other cases to the rows.
  void complete(Executor& executor, Scheduler& scheduler, SourceLines& sources, JudgedTests& rows);

 private:
  struct Unfinished {
    size_t index;
    CaseReports reports;
    std::vector<fs::path> programs;  // the target's, in the order of their first start
    fs::path folder;
    Environment environment;
    bool is_steady;
  };

  // Runs the program with each of its framework's list options, until `take` accepts the output.
  void list(const Unfinished& test, const fs::path& program, const Lister& lister,
            const Strings& more, Executor& executor,
            const std::function<bool(const std::string&)>& take) const;

  const Plan& plan_;
  fs::path workspace_;
  std::vector<Unfinished> unfinished_;
};

}  // namespace archmatrix
