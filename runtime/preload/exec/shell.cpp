// system and popen. glibc's start the shell from inside, where the runtime cannot follow.
#include <fcntl.h>
#include <paths.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/exec/spawn.h"

namespace archmatrix::runtime {

ARCHMATRIX_NEXT(libc_fclose, int, fclose, FILE*);

namespace {

pthread_mutex_t shell_mutex = PTHREAD_MUTEX_INITIALIZER;

class ShellLock {
 public:
  ShellLock() {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, [] {
      pthread_atfork(nullptr, nullptr, [] { pthread_mutex_init(&shell_mutex, nullptr); });
    });
    pthread_mutex_lock(&shell_mutex);
  }
  ShellLock(const ShellLock&) = delete;
  ShellLock& operator=(const ShellLock&) = delete;
  ~ShellLock() { pthread_mutex_unlock(&shell_mutex); }
};

int spawn_shell(pid_t* process, const char* command, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes) {
  const char* arguments[] = {"sh", "-c", command, nullptr};
  return spawn_process(process, {Lookup::kPath, _PATH_BSHELL, actions, attributes,
                                 const_cast<char* const*>(arguments), environ});
}

int wait_for_shell(pid_t process) {
  int status = 0;
  return TEMP_FAILURE_RETRY(waitpid(process, &status, 0)) == process ? status : -1;
}

// While any thread waits in system(), the keyboard's signals are for the command alone.
constexpr int kKeyboardSignals[] = {SIGINT, SIGQUIT};
struct sigaction keyboard_actions[2];
int system_callers = 0;

// Returns the signals that the command is to get back.
sigset_t ignore_keyboard() {
  const ShellLock lock;
  struct sigaction ignore = {};
  ignore.sa_handler = SIG_IGN;
  sigset_t defaults;
  sigemptyset(&defaults);
  for (int index = 0; index < 2; ++index) {
    if (system_callers == 0) {
      sigaction(kKeyboardSignals[index], &ignore, &keyboard_actions[index]);
    }
    if (keyboard_actions[index].sa_handler != SIG_IGN) {
      sigaddset(&defaults, kKeyboardSignals[index]);
    }
  }
  ++system_callers;
  return defaults;
}

void restore_keyboard() {
  const ShellLock lock;
  if (--system_callers == 0) {
    for (int index = 0; index < 2; ++index) {
      sigaction(kKeyboardSignals[index], &keyboard_actions[index], nullptr);
    }
  }
}

// system() is a cancellation point, and takes its command with it.
void abandon_command(void* process) {
  kill(*static_cast<pid_t*>(process), SIGKILL);
  wait_for_shell(*static_cast<pid_t*>(process));
  restore_keyboard();
}

int wait_for_command(pid_t process) {
  volatile int status = 0;
  pthread_cleanup_push(abandon_command, &process);
  status = wait_for_shell(process);
  pthread_cleanup_pop(0);
  return status;
}

int run_command(const char* command) {
  const sigset_t defaults = ignore_keyboard();
  sigset_t child_signal;
  sigset_t mask;
  sigemptyset(&child_signal);
  sigaddset(&child_signal, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child_signal, &mask);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setsigdefault(&attributes, &defaults);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  pid_t process = 0;
  const int error = spawn_shell(&process, command, nullptr, &attributes);
  posix_spawnattr_destroy(&attributes);
  const int status = error == 0 ? wait_for_command(process) : W_EXITCODE(127, 0);

  restore_keyboard();
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  if (error != 0) {
    errno = error;
  }
  return status;
}

struct CommandStream {
  FILE* stream;
  pid_t process;
  CommandStream* next;
};
CommandStream* command_streams = nullptr;

// Starts the command with `end` as its descriptor `standard`, and none of the other streams.
int start_stream_command(const char* command, int end, int standard, CommandStream& entry) {
  const ShellLock lock;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int error = 0;
  for (CommandStream* other = command_streams; other != nullptr && error == 0;
       other = other->next) {
    error = posix_spawn_file_actions_addclose(&actions, fileno(other->stream));
  }
  if (error == 0) {
    error = posix_spawn_file_actions_adddup2(&actions, end, standard);
  }
  if (error == 0) {
    error = spawn_shell(&entry.process, command, &actions, nullptr);
  }
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) {
    entry.next = command_streams;
    __atomic_store_n(&command_streams, &entry, __ATOMIC_RELAXED);
  }
  return error;
}

// The command behind `stream`, which is then forgotten; zero for an ordinary stream.
pid_t take_stream_command(FILE* stream) {
  if (__atomic_load_n(&command_streams, __ATOMIC_RELAXED) == nullptr) {
    return 0;
  }
  const ShellLock lock;
  for (CommandStream** link = &command_streams; *link != nullptr; link = &(*link)->next) {
    CommandStream* entry = *link;
    if (entry->stream == stream) {
      const pid_t process = entry->process;
      __atomic_store_n(link, entry->next, __ATOMIC_RELAXED);
      free(entry);
      return process;
    }
  }
  return 0;
}

// In glibc, fclose and pclose are one function.
int close_stream(FILE* stream) {
  const pid_t process = take_stream_command(stream);
  const int result = libc_fclose(stream);
  const int status = process == 0 ? 0 : wait_for_shell(process);
  return status != 0 ? status : result;
}

}  // namespace

ARCHMATRIX_REPLACE(int, system, const char* command) {
  return command == nullptr ? static_cast<int>(run_command("exit 0") == 0) : run_command(command);
}

ARCHMATRIX_REPLACE(FILE*, popen, const char* command, const char* mode) {
  const bool reads = strchr(mode, 'r') != nullptr;
  if (mode[strspn(mode, "rwe")] != '\0' || reads == (strchr(mode, 'w') != nullptr)) {
    errno = EINVAL;
    return nullptr;
  }
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) {
    return nullptr;
  }
  const int own_end = ends[reads ? 0 : 1];
  const KernelFile other_end(ends[reads ? 1 : 0]);
  FILE* stream = fdopen(own_end, reads ? "r" : "w");
  if (stream == nullptr) {
    kernel_call(SYS_close, own_end);
    return nullptr;
  }
  auto* entry = static_cast<CommandStream*>(malloc(sizeof(CommandStream)));
  int error = ENOMEM;
  if (entry != nullptr) {
    entry->stream = stream;
    error = start_stream_command(command, other_end.descriptor(),
                                 reads ? STDOUT_FILENO : STDIN_FILENO, *entry);
  }
  if (error != 0) {
    free(entry);
    libc_fclose(stream);
    errno = error;
    return nullptr;
  }
  if (strchr(mode, 'e') == nullptr) {
    fcntl(own_end, F_SETFD, 0);
  }
  return stream;
}

ARCHMATRIX_REPLACE(int, pclose, FILE* stream) {
  return close_stream(stream);
}

ARCHMATRIX_REPLACE(int, fclose, FILE* stream) {
  return close_stream(stream);
}

}  // namespace archmatrix::runtime
