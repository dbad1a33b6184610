#include "runtime/preload/exec/spawn.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/newer_libc.h"
#include "runtime/preload/core/profile.h"
#include "runtime/preload/exec/exec.h"

namespace archmatrix::runtime {

ARCHMATRIX_NEXT(unwatched_sigaction, int, sigaction, int, const struct sigaction*,
                struct sigaction*);

namespace {

// glibc's record of a file action, which its headers leave opaque. It has only ever gained kinds.
struct FileAction {
  enum Kind { kClose, kDuplicate, kOpen, kChangeFolder, kEnterFolder, kCloseFrom, kTakeTerminal };
  struct Descriptors {
    int first;
    int second;
  };
  struct Opening {
    int descriptor;
    const char* path;
    int flags;
    mode_t mode;
  };

  Kind kind;
  union {
    Descriptors descriptors;
    Opening opening;
    const char* folder;
  };

  bool mentions(int descriptor) const {
    return kind != kChangeFolder && (descriptors.first == descriptor ||
                                     (kind == kDuplicate && descriptors.second == descriptor));
  }
};

// The child's end of the pipe on which it reports a failure. It sends a zero once only the exec is
// left, and the exec closes the pipe.
class FailureReport {
 public:
  explicit FailureReport(int descriptor) : descriptor_(descriptor) {}

  int descriptor() const { return descriptor_; }

  void avoid(const FileAction& action) {
    while (action.mentions(descriptor_)) {
      const int moved = fcntl(descriptor_, F_DUPFD_CLOEXEC, descriptor_ + 1);
      if (moved < 0) {
        send_and_exit();
      }
      kernel_call(SYS_close, descriptor_);
      descriptor_ = moved;
    }
  }

  void send(int error) const {
    kernel_call(SYS_write, descriptor_, as_argument(&error), sizeof(error));
  }

  [[noreturn]] void send_and_exit() const {
    send(errno);
    kernel_call(SYS_exit_group, 127);
    __builtin_unreachable();
  }

 private:
  int descriptor_;
};

bool duplicate_for_child(int from, int to) {
  return from == to ? fcntl(from, F_SETFD, 0) == 0 : kernel_call(SYS_dup3, from, to, 0) >= 0;
}

bool open_for_child(const FileAction::Opening& opening) {
  kernel_call(SYS_close, opening.descriptor);
  const long opened = kernel_call(SYS_openat, AT_FDCWD, as_argument(opening.path),
                                  opening.flags | O_LARGEFILE, static_cast<long>(opening.mode));
  if (opened < 0 || opened == opening.descriptor) {
    return opened >= 0;
  }
  return kernel_call(SYS_dup3, opened, opening.descriptor, 0) >= 0 &&
         kernel_call(SYS_close, opened) == 0;
}

void close_all_but(int first, int spared) {
  for (; first <= spared; ++first) {
    if (first != spared) {
      kernel_call(SYS_close, first);
    }
  }
  // A libc that has the action has this function too.
  newer::close_from(first);
}

bool apply_file_action(const FileAction& action, const FailureReport& report) {
  const int descriptor = action.descriptors.first;
  switch (action.kind) {
    case FileAction::kClose:
      kernel_call(SYS_close, descriptor);
      return true;
    case FileAction::kDuplicate:
      return duplicate_for_child(descriptor, action.descriptors.second);
    case FileAction::kOpen:
      return open_for_child(action.opening);
    case FileAction::kChangeFolder:
      return chdir(action.folder) == 0;
    case FileAction::kEnterFolder:
      return fchdir(descriptor) == 0;
    case FileAction::kCloseFrom:
      close_all_but(descriptor, report.descriptor());
      return true;
    case FileAction::kTakeTerminal:
      return tcsetpgrp(descriptor, getpgrp()) == 0;
  }
  errno = ENOSYS;
  return false;
}

// No handler of the parent's may run in the child, which can share its memory.
void reset_signals(const posix_spawnattr_t& attributes) {
  const bool has_defaults = (attributes.__flags & POSIX_SPAWN_SETSIGDEF) != 0;
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action = {};
    if (unwatched_sigaction(number, nullptr, &action) != 0 || action.sa_handler == SIG_DFL) {
      continue;
    }
    if (action.sa_handler != SIG_IGN ||
        (has_defaults && sigismember(&attributes.__sd, number) == 1)) {
      action = {};
      unwatched_sigaction(number, &action, nullptr);
    }
  }
}

// By system call: libc would try to change the parent's other threads too.
bool reset_effective_ids() {
#ifdef SYS_setresuid32
  return kernel_call(SYS_setresgid32, -1, static_cast<long>(getgid()), -1) == 0 &&
         kernel_call(SYS_setresuid32, -1, static_cast<long>(getuid()), -1) == 0;
#else
  return kernel_call(SYS_setresgid, -1, static_cast<long>(getgid()), -1) == 0 &&
         kernel_call(SYS_setresuid, -1, static_cast<long>(getuid()), -1) == 0;
#endif
}

bool apply_attributes(const posix_spawnattr_t& attributes) {
  const auto has = [&attributes](int flag) { return (attributes.__flags & flag) != 0; };
  if (has(POSIX_SPAWN_SETSCHEDULER)) {
    if (sched_setscheduler(0, attributes.__policy, &attributes.__sp) != 0) {
      return false;
    }
  } else if (has(POSIX_SPAWN_SETSCHEDPARAM) && sched_setparam(0, &attributes.__sp) != 0) {
    return false;
  }
  return (!has(POSIX_SPAWN_SETSID) || setsid() >= 0) &&
         (!has(POSIX_SPAWN_SETPGROUP) || setpgid(0, attributes.__pgrp) == 0) &&
         (!has(POSIX_SPAWN_RESETIDS) || reset_effective_ids());
}

[[noreturn, gnu::noinline]] void become_program(const SpawnRequest& request, const sigset_t& mask,
                                                FailureReport report) {
  static constexpr posix_spawnattr_t kNoAttributes = {};
  const auto& attributes = request.attributes == nullptr ? kNoAttributes : *request.attributes;
  reset_signals(attributes);
  if (!apply_attributes(attributes)) {
    report.send_and_exit();
  }
  for (int index = 0; request.actions != nullptr && index < request.actions->__used; ++index) {
    const FileAction& action =
        reinterpret_cast<const FileAction*>(request.actions->__actions)[index];
    report.avoid(action);
    if (!apply_file_action(action, report)) {
      report.send_and_exit();
    }
  }
  report.send(0);
  const bool has_mask = (attributes.__flags & POSIX_SPAWN_SETSIGMASK) != 0;
  sigprocmask(SIG_SETMASK, has_mask ? &attributes.__ss : &mask, nullptr);
  if (request.lookup == Lookup::kSearch) {
    search_and_execute(request.program, request.arguments, request.environment, PlainText::kRefuse);
  } else {
    raw_execve(request.program, request.arguments, request.environment);
  }
  report.send_and_exit();
}

// vfork runs no pthread_atfork handlers, and is cheap for a large parent such as a build tool.
[[gnu::noinline]] pid_t start_child(const SpawnRequest& request, const sigset_t& mask,
                                    int reading_end, int writing_end) {
  const pid_t child = vfork();  // NOLINT(*-vfork)
  if (child == 0) {
    kernel_call(SYS_close, reading_end);
    become_program(request, mask, FailureReport(writing_end));
  }
  return child;
}

int receive_failure(const KernelFile& pipe) {
  int error = 0;
  if (pipe.read(&error, sizeof(error)) == 0 || error != 0) {
    return error;
  }
  // The pipe stays open after the exec if another thread forked at the wrong moment.
  constexpr long kLongestExecSeconds = 5;
  long timeout[] = {kLongestExecSeconds, 0};
  pollfd readable = {pipe.descriptor(), POLLIN, 0};
  if (TEMP_FAILURE_RETRY(kernel_call(SYS_ppoll, as_argument(&readable), 1, as_argument(timeout))) !=
      0) {
    pipe.read(&error, sizeof(error));
  }
  return error;
}

}  // namespace

int spawn_process(pid_t* process, const SpawnRequest& request) {
  const KeepErrno keep_errno;
  int ends[2];
  if (kernel_call(SYS_pipe2, as_argument(ends), O_CLOEXEC) != 0) {
    return errno;
  }
  sigset_t everything;
  sigset_t mask;
  sigfillset(&everything);
  sigprocmask(SIG_SETMASK, &everything, &mask);
  const pid_t child = start_child(request, mask, ends[0], ends[1]);
  const int start_error = errno;
  kernel_call(SYS_close, ends[1]);
  const KernelFile pipe(ends[0]);
  const int error = child < 0 ? start_error : receive_failure(pipe);
  if (error != 0 && child > 0) {
    kernel_call(SYS_wait4, child);
  } else if (error == 0 && process != nullptr) {
    *process = child;
  }
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  return error;
}

ARCHMATRIX_INTERPOSE(int, posix_spawn, pid_t* process, const char* path,
                     const posix_spawn_file_actions_t* actions, const posix_spawnattr_t* attributes,
                     char* const* arguments, char* const* environment) {
  return profile().is_active()
             ? spawn_process(process,
                             {Lookup::kPath, path, actions, attributes, arguments, environment})
             : next_posix_spawn(process, path, actions, attributes, arguments, environment);
}

ARCHMATRIX_INTERPOSE(int, posix_spawnp, pid_t* process, const char* name,
                     const posix_spawn_file_actions_t* actions, const posix_spawnattr_t* attributes,
                     char* const* arguments, char* const* environment) {
  return profile().is_active()
             ? spawn_process(process,
                             {Lookup::kSearch, name, actions, attributes, arguments, environment})
             : next_posix_spawnp(process, name, actions, attributes, arguments, environment);
}

}  // namespace archmatrix::runtime
