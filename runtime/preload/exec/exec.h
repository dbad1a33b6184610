// Replaces this process with a program, so that the program is on the same target as this one: a
// target's program goes to the emulator, and a host program gets the runtime. A failure is the one
// that the call would have natively. Safe in a signal handler, after vfork and on a small stack.
#pragma once

namespace archmatrix::runtime {

// As execve, and what syscall(SYS_execve) should do. Returns only on failure: -1, with errno.
long raw_execve(const char* path, char* const* arguments, char* const* environment);

// As execveat.
long raw_execveat(int folder, const char* path, char* const* arguments, char* const* environment,
                  int flags);

// What to do with an executable file that is neither a program nor has a `#!` line.
enum class PlainText { kRefuse, kGiveToShell };

// As execvpe: searches this process's PATH if `name` has no slash.
long search_and_execute(const char* name, char* const* arguments, char* const* environment,
                        PlainText plain_text);

}  // namespace archmatrix::runtime
