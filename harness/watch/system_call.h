// One system call of a watched process, in the few terms that matter here. It is read before the
// kernel acts on it, so it says what was tried, not what came of it.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "harness/support/seccomp_abi.h"

namespace archmatrix {

enum class PathUse {
  kFinds,  // learns whether it is there, and its mode
  kStats,  // and its size and time
  kReads,
  kLists,
  kConnects,
  // The rest write.
  kModifies,
  kOverwrites,
  kRelinks,  // makes or removes the name itself, without following a link
  kMoves,
};

struct SystemCall {
  enum class Kind {
    kFiles,  // uses its paths, and does no more
    kExec,
    kThread,
    kFork,
    kExit,
    kRandom,
    kOwnState,  // changes only its process, in a way that fork() would not hand on
    kNetwork,
    kUnknown,
  };
  struct Path {
    PathUse use;
    std::string name;  // absolute

    bool is_written() const { return use >= PathUse::kModifies; }
  };

  Kind kind;
  pid_t task;
  int number = 0;  // the exit status, or the number of an unknown call
  std::vector<Path> paths = {};
};

SystemCall decode_call(const seccomp_notif& notification);

// The program that the task is running.
std::string program_of(pid_t task);

}  // namespace archmatrix
