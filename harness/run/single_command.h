// Runs a command that is not one of the project's tests as a test would be run: on the target, in
// its turn, under a time limit, and judged by its exit status.
#pragma once

#include "harness/matrix/matrix.h"
#include "harness/project/built_project.h"
#include "harness/run/session.h"

namespace archmatrix {

struct SingleCommand {
  Strings arguments;
  fs::path folder;
  Environment variables = {};  // beyond the target's and the project's
  std::optional<Seconds> timeout = {};
  Demand demand = {};
};

struct CommandResult {
  Result result;
  std::string output;
  // Whether any program of the target's ran, rather than only a shell and the host's tools.
  bool reached_target = false;
};

// Nothing that the command started or created outside its folder is left. Throws Interrupted.
CommandResult run_single_command(Session& session, const BuiltProject& built,
                                 const SingleCommand& command);

// The programs that the build made, in name order.
std::vector<fs::path> built_programs(const BuiltProject& built);

}  // namespace archmatrix
