// A GoogleTest program that waits just before main(), and forks one child for each case. That
// spares each case the emulator's start, and each still has a process of its own, in the state
// that it would have had alone. A program whose start does anything that a fork would not hand on
// is not served. runtime/preload/forking/case_server.cpp is the other side.
#pragma once

#include "harness/execute/executor.h"
#include "harness/watch/watch.h"

namespace archmatrix {

class CaseServer {
 public:
  // `command` is any one case's. `name` is a free path in the scratch folder.
  CaseServer(Command command, const fs::path& emulator, const fs::path& name,
             const WatchSetup& watch);

  bool is_ready() const { return is_ready_; }
  // The start of the program, which every case depends on.
  const Step& start() const { return start_; }

  // As run() would give for the command. Afterwards the server may no longer be ready.
  RunRecord run_case(const Command& command);

 private:
  const InputTable& table_;
  Watch watch_;
  Descriptor requests_;
  Descriptor replies_;
  std::optional<RunningCommand> process_;
  Step start_;
  bool is_ready_ = false;
};

}  // namespace archmatrix
