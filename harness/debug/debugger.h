// Runs one test as a run would, with one of its processes under gdb from its first instruction.
#pragma once

#include "harness/run/round.h"

namespace archmatrix {

struct DebugRequest {
  std::string test;
  std::optional<int> rank = {};
  // The file name of the program to take; by default, the first of the project's that starts.
  std::string program = {};
  Strings commands = {};
  bool is_batch = false;
};

// Gives gdb's exit status. Throws an Error if the test starts no such process. When it returns,
// every process of the test has ended.
int debug_test(Session& session, const BuiltProject& built, const DebugRequest& request);

}  // namespace archmatrix
