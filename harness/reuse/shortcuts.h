// The two ways of doing less in one run of one target's tests: `check` leaves out the tests that
// the change cannot reach, and GoogleTest cases are forked from a running emulator.
#pragma once

#include "harness/project/built_project.h"
#include "harness/reuse/case_server.h"
#include "harness/run/session.h"

namespace archmatrix {

class Shortcuts {
 public:
  // `circumstances` identifies all that the tests share and no file shows.
  Shortcuts(Session& session, const BuiltProject& built, const fs::path& temporary,
            std::string circumstances);

  // The test's last pass, if all that it read is as it was then and out of the reach of the change.
  // Ask about every test before any runs.
  const Pass* unreached_pass(size_t test, const Changes& reach);
  void expect(size_t test);

  // Runs the test, as run() would. May be called from many threads.
  Completion run(size_t test, const Command& command);
  void note_verdict(size_t test, bool passed, const Completion& completion);

  // False if a test that ran has changed a file that one which was left out reads.
  bool finish();

 private:
  struct Program {
    size_t cases_left = 0;
    bool is_unservable = false;
    std::vector<std::unique_ptr<CaseServer>> idle;
  };

  std::string circumstances_of(const TestCase& test) const;
  std::unique_ptr<CaseServer> server_for(const TestCase& test, const Command& command);
  WatchedRun run_watched(const TestCase& test, const Command& command);

  Session& session_;
  const std::vector<TestCase>& tests_;
  WorkspaceRecord& record_;
  fs::path emulator_;
  TraceSetting setting_;
  std::string circumstances_;

  std::mutex mutex_;
  std::map<InputId, bool> holds_;
  std::vector<size_t> left_out_;
  std::map<size_t, Step> steps_;  // of tests that await their verdict
  Changes written_;
  bool has_unknown_writes_ = false;
  std::map<std::string, Program> programs_;
  // The watchers of processes that outlive their test.
  std::vector<std::shared_ptr<void>> lingering_;
};

}  // namespace archmatrix
