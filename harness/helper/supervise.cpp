#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <sys/ioctl.h>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "harness/helper/roles.h"
#include "harness/support/socket.h"
#include "runtime/protocol/helper.h"

namespace archmatrix::helper {
namespace {

[[noreturn]] void become(const char* folder, char** command) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  // A test that signals its own group must not hit its supervisor.
  setpgid(0, 0);
  close(protocol::kControlDescriptor);
  if (chdir(folder) == 0) {
    execvp(command[0], command);
  }
  std::fprintf(stderr, "%s: %s\n", command[0], std::strerror(errno));
  _exit(127);
}

// Orphans become our children, so killing children until none is left reaches every descendant.
void end_descendants() {
  const std::string list = "/proc/self/task/" + std::to_string(getpid()) + "/children";
  do {
    const std::string children = read_all(Descriptor(open(list.c_str(), O_RDONLY)).get());
    char* rest = nullptr;
    for (long child = std::strtol(children.c_str(), &rest, 10); child > 0;
         child = std::strtol(rest, &rest, 10)) {
      kill(static_cast<pid_t>(child), SIGKILL);
    }
  } while (wait(nullptr) > 0);
}

// Those that archmatrix itself inherited, or that a library opened without O_CLOEXEC.
void close_stray_descriptors() {
  if (DIR* list = opendir("/proc/self/fd")) {
    while (const dirent* entry = readdir(list)) {
      if (const int number = std::atoi(entry->d_name);
          number > protocol::kControlDescriptor && number != dirfd(list)) {
        close(number);
      }
    }
    closedir(list);
  }
}

}  // namespace

int supervise(const char* folder, char** command) {
  close_stray_descriptors();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // A test that opened the terminal would be stopped, or write over the progress.
  ioctl(Descriptor(open("/dev/tty", O_RDONLY | O_NOCTTY)).get(), TIOCNOTTY);
  sigset_t signals;
  sigfillset(&signals);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  const Descriptor child_ended(signalfd(-1, &signals, SFD_CLOEXEC));

  const pid_t child = fork();
  if (child == 0) {
    become(folder, command);
  }
  close(STDOUT_FILENO);
  close(STDERR_FILENO);

  pollfd watched[] = {{protocol::kControlDescriptor, POLLIN, 0}, {child_ended.get(), POLLIN, 0}};
  while (child > 0 && poll(watched, 2, -1) > 0 && watched[0].revents == 0) {
    signalfd_siginfo ignored{};
    TEMP_FAILURE_RETRY(read(child_ended.get(), &ignored, sizeof ignored));
    protocol::CommandEnd ending{};
    bool command_ended = false;
    int status = 0;
    pid_t reaped = 0;
    while ((reaped = waitpid(-1, &status, WNOHANG)) > 0) {
      if (reaped == child) {
        command_ended = true;
        ending.wait_status = status;
      }
    }
    ending.has_survivors = reaped == 0;
    if (command_ended) {
      send(protocol::kControlDescriptor, &ending, sizeof ending, MSG_NOSIGNAL);
    }
    if (!ending.has_survivors) {
      return 0;
    }
  }
  end_descendants();
  return 0;
}

}  // namespace archmatrix::helper
