// For tests of the logic, which build nothing and start no test program.
#pragma once

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <mutex>

#include "harness/execute/executor.h"

namespace archmatrix {

// A journal from its lines, with '|' for each tab.
inline Journal journal_of(const Strings& records) {
  return parse_journal(replace_all(join(records, "\n"), "|", "\t"));
}

inline RunRecord exited(int code, const std::string& output = "", const Strings& journal = {}) {
  RunRecord record{.journal = journal_of(journal)};
  record.process.wait_status = W_EXITCODE(code, 0);
  record.process.output = output;
  return record;
}

inline RunRecord killed(int signal, const std::string& output = "", const Strings& journal = {}) {
  RunRecord record = exited(0, output, journal);
  record.process.wait_status = signal;
  return record;
}

inline RunRecord timed_out() {
  RunRecord record;
  record.process.timed_out = true;
  return record;
}

// A second executor: it answers from a script, and notes what it was asked.
class FakeExecutor : public Executor {
 public:
  RunRecord run(const TestCommand& command) override {
    const std::lock_guard lock(mutex_);
    commands.push_back(command);
    const auto answer = script.find(command.test.name);
    return answer == script.end() ? exited(0) : answer->second(command);
  }

  // By test. Any other exits with 0.
  std::map<std::string, std::function<RunRecord(const TestCommand&)>> script;
  std::vector<TestCommand> commands;

 private:
  std::mutex mutex_;
};

}  // namespace archmatrix
