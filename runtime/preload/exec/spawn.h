// Starts a program in a new process, as posix_spawn does. glibc's own cannot be used: it calls
// execve from inside, and learns of a failure through memory that QEMU does not share with the
// child.
#pragma once

#include <spawn.h>

namespace archmatrix::runtime {

enum class Lookup { kPath, kSearch };

struct SpawnRequest {
  Lookup lookup;
  const char* program;
  const posix_spawn_file_actions_t* actions;
  const posix_spawnattr_t* attributes;
  char* const* arguments;
  char* const* environment;
};

// Zero once the program has replaced the child, or the error. `process` may be null.
int spawn_process(pid_t* process, const SpawnRequest& request);

}  // namespace archmatrix::runtime
