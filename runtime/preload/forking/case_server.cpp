#include "runtime/preload/forking/case_server.h"

#include <poll.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/journal.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/text.h"
#include "runtime/preload/events/lifetime.h"

namespace archmatrix::runtime {

namespace {

bool knows_own_circumstances = false;

}  // namespace

void note_own_circumstances() {
  // Read first, so that threads that ask the time do not contend for this line.
  if (!__atomic_load_n(&knows_own_circumstances, __ATOMIC_RELAXED)) {
    __atomic_store_n(&knows_own_circumstances, true, __ATOMIC_RELAXED);
  }
}

using MainFunction = int (*)(int, char**, char**);

// Only a guest that is linked dynamically is ever served.
#if !defined(ARCHMATRIX_STATIC) && !defined(ARCHMATRIX_HOST)

namespace {

MainFunction program_main = nullptr;
// The journal's path, then the case's filter.
char case_request[8192];

// Children would share the position in each.
bool has_open_files() {
  constexpr int kChecked = 1024;
  pollfd files[kChecked];
  for (int index = 0; index < kChecked; ++index) {
    files[index] = {STDERR_FILENO + 1 + index, 0, 0};
  }
  bool has_one = poll(files, kChecked, 0) < 0;
  for (const pollfd& file : files) {
    has_one = has_one || file.revents != POLLNVAL;
  }
  return has_one;
}

void reply(const KernelFile& replies, const char* text) {
  kernel_call(SYS_write, replies.descriptor(), as_argument(text), static_cast<long>(strlen(text)));
}

// Returns only in a child, which is then the process of one case.
void fork_cases() {
  const KernelFile requests(BesideJournal(protocol::kRequestsSuffix).text(), O_RDONLY);
  const KernelFile replies(BesideJournal(protocol::kRepliesSuffix).text(), O_WRONLY);
  reply(replies, "ready");
  while (kernel_call(SYS_read, requests.descriptor(), as_argument(case_request),
                     sizeof(case_request)) > 0) {
    // Not fork(): the program's own fork handlers must not learn of this.
    const pid_t child = _Fork();
    if (child == 0) {
      return;
    }
    int status = 0;
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child) {
      break;
    }
    const char* signal = WIFSIGNALED(status) ? sigabbrev_np(WTERMSIG(status)) : nullptr;
    reply(replies, WIFEXITED(status)   ? NumberText::decimal(WEXITSTATUS(status)).text()
                   : signal != nullptr ? signal
                                       : "KILL");
  }
  kernel_call(SYS_exit_group, 1);
}

int serve_cases(int count, char** arguments, char** /*environment*/) {
  {
    const KeepErrno keep_errno;
    if (knows_own_circumstances || has_open_files()) {
      kernel_call(SYS_exit_group, 1);
    }
    fork_cases();
    setpgid(0, 0);
    move_journal(case_request);
    announce_start();
    for (char** argument = arguments; *argument != nullptr; ++argument) {
      if (after_prefix(*argument, protocol::kFilterOption) != nullptr) {
        *argument = case_request + strlen(case_request) + 1;
      }
    }
  }
  return program_main(count, arguments, environ);
}

MainFunction main_to_start(MainFunction main) {
  const KeepErrno keep_errno;
  if (!BesideJournal(protocol::kRequestsSuffix).exists()) {
    return main;
  }
  program_main = main;
  return serve_cases;
}

}  // namespace

#ifdef __powerpc__
struct StartupInformation {
  void* small_data;
  MainFunction main;
  void* initialise;
  void* finalise;
};

ARCHMATRIX_INTERPOSE(int, __libc_start_main, int count, char** arguments, char** environment,
                     void* auxiliary, void* loader_exit, StartupInformation* given, void* stack) {
  static StartupInformation information;
  information = *given;
  information.main = main_to_start(given->main);
  return next___libc_start_main(count, arguments, environment, auxiliary, loader_exit, &information,
                                stack);
}
#else
ARCHMATRIX_INTERPOSE(int, __libc_start_main, MainFunction main, int count, char** arguments,
                     void* initialise, void* finalise, void* loader_exit, void* stack) {
  return next___libc_start_main(main_to_start(main), count, arguments, initialise, finalise,
                                loader_exit, stack);
}
#endif

#define ARCHMATRIX_NOTE(Result, name, call, ...)                  \
  ARCHMATRIX_INTERPOSE(Result, name __VA_OPT__(, ) __VA_ARGS__) { \
    note_own_circumstances();                                     \
    return next_##name call;                                      \
  }

ARCHMATRIX_NOTE(pid_t, getpid, ())
ARCHMATRIX_NOTE(pid_t, getppid, ())
ARCHMATRIX_NOTE(pid_t, gettid, ())
ARCHMATRIX_NOTE(long, clock, ())
ARCHMATRIX_NOTE(long, time, (now), void* now)
ARCHMATRIX_NOTE(int, gettimeofday, (now, zone), void* now, void* zone)
ARCHMATRIX_NOTE(int, clock_gettime, (clock, now), int clock, void* now)
#if __TIMESIZE == 32
ARCHMATRIX_NOTE(long long, __time64, (now), void* now)
ARCHMATRIX_NOTE(int, __gettimeofday64, (now, zone), void* now, void* zone)
ARCHMATRIX_NOTE(int, __clock_gettime64, (clock, now), int clock, void* now)
#endif

#endif

}  // namespace archmatrix::runtime
