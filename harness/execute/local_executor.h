// Runs a test on this machine, natively or under QEMU's user mode.
#pragma once

#include "harness/execute/executor.h"

namespace archmatrix {

class LocalExecutor : public Executor {
 public:
  explicit LocalExecutor(ExecutorSetup setup) : setup_(std::move(setup)) {}

  RunRecord run(const TestCommand& command) override;

  // For an executor that wraps this one, and starts the process in its own way. The starter gets
  // the launcher's whole command, and gives all of the record but the journal and the fault.
  using Starter = std::function<RunRecord(Command)>;
  RunRecord run_with(const TestCommand& command, const Starter& start);
  RunRecord start_watched(Command command);

 private:
  ExecutorSetup setup_;
};

// Why a test under QEMU failed through no fault of its own. Empty if nothing shows that.
std::string emulation_fault(const ProcessResult& ran, const Journal& journal);

}  // namespace archmatrix
