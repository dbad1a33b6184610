// Wraps the local executor, and forks GoogleTest cases from an emulator that is already running.
#pragma once

#include "harness/execute/case_server.h"
#include "harness/execute/local_executor.h"

namespace archmatrix {

class ForkingExecutor : public Executor {
 public:
  explicit ForkingExecutor(const ExecutorSetup& setup);

  RunRecord run(const TestCommand& command) override;

 private:
  struct Program {
    size_t cases_left = 0;
    bool is_unservable = false;
    std::vector<std::unique_ptr<CaseServer>> idle;
  };

  std::unique_ptr<CaseServer> server_for(Program& program, const Command& command);
  RunRecord start_case(Program& program, const Command& command);

  ExecutorSetup setup_;
  LocalExecutor local_;
  std::mutex mutex_;
  std::map<std::string, Program> programs_;
};

}  // namespace archmatrix
