#include "harness/watch/system_call.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/audit.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <optional>

namespace archmatrix {
namespace {

std::string link_of(pid_t task, const std::string& name) {
  char target[PATH_MAX];
  const ssize_t size =
      readlink(fmt::format("/proc/{}/{}", task, name).c_str(), target, sizeof target);
  return {target, static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

#ifdef __x86_64__

constexpr int kNone = -1;
// These are newer than the oldest headers that we build with.
constexpr int kOpenat2 = 437;
constexpr int kPidfdSendSignal = 424;
constexpr int kIoUringSetup = 425;
constexpr int kIoUringEnter = 426;
constexpr int kPidfdOpen = 434;
constexpr int kClone3 = 435;
constexpr int kFchmodat2 = 452;

// A call may have two rows, one for each of its paths.
struct PathCall {
  int number;
  int folder;  // the argument that the path is relative to
  int path;    // without one, the call is about `folder` itself
  PathUse use;
};

using enum PathUse;
constexpr PathCall kPathCalls[] = {
    {SYS_openat, 0, 1, kReads},
    {SYS_open, kNone, 0, kReads},
    {kOpenat2, 0, 1, kReads},
    {SYS_newfstatat, 0, 1, kStats},
    {SYS_stat, kNone, 0, kStats},
    {SYS_lstat, kNone, 0, kStats},
    {SYS_statx, 0, 1, kStats},
    {SYS_access, kNone, 0, kFinds},
    {SYS_faccessat, 0, 1, kFinds},
    {SYS_faccessat2, 0, 1, kFinds},
    {SYS_readlink, kNone, 0, kFinds},
    {SYS_readlinkat, 0, 1, kFinds},
    {SYS_chdir, kNone, 0, kFinds},
    {SYS_statfs, kNone, 0, kFinds},
    {SYS_fstatfs, 0, kNone, kFinds},
    {SYS_getxattr, kNone, 0, kFinds},
    {SYS_lgetxattr, kNone, 0, kFinds},
    {SYS_fgetxattr, 0, kNone, kFinds},
    {SYS_listxattr, kNone, 0, kFinds},
    {SYS_llistxattr, kNone, 0, kFinds},
    {SYS_flistxattr, 0, kNone, kFinds},
    {SYS_execve, kNone, 0, kReads},
    {SYS_execveat, 0, 1, kReads},
    {SYS_getdents64, 0, kNone, kLists},
    {SYS_getdents, 0, kNone, kLists},
    {SYS_creat, kNone, 0, kOverwrites},
    {SYS_truncate, kNone, 0, kModifies},
    {SYS_chmod, kNone, 0, kModifies},
    {SYS_fchmod, 0, kNone, kModifies},
    {SYS_fchmodat, 0, 1, kModifies},
    {kFchmodat2, 0, 1, kModifies},
    {SYS_chown, kNone, 0, kModifies},
    {SYS_fchown, 0, kNone, kModifies},
    {SYS_lchown, kNone, 0, kRelinks},
    {SYS_fchownat, 0, 1, kModifies},
    {SYS_utime, kNone, 0, kModifies},
    {SYS_utimes, kNone, 0, kModifies},
    {SYS_utimensat, 0, 1, kModifies},
    {SYS_setxattr, kNone, 0, kModifies},
    {SYS_fsetxattr, 0, kNone, kModifies},
    {SYS_removexattr, kNone, 0, kModifies},
    {SYS_fremovexattr, 0, kNone, kModifies},
    {SYS_mkdir, kNone, 0, kRelinks},
    {SYS_mkdirat, 0, 1, kRelinks},
    {SYS_mknod, kNone, 0, kRelinks},
    {SYS_mknodat, 0, 1, kRelinks},
    {SYS_rmdir, kNone, 0, kRelinks},
    {SYS_unlink, kNone, 0, kRelinks},
    {SYS_unlinkat, 0, 1, kRelinks},
    {SYS_symlink, kNone, 1, kRelinks},
    {SYS_symlinkat, 1, 2, kRelinks},
    {SYS_link, kNone, 0, kModifies},
    {SYS_link, kNone, 1, kRelinks},
    {SYS_linkat, 0, 1, kModifies},
    {SYS_linkat, 2, 3, kRelinks},
    {SYS_rename, kNone, 0, kMoves},
    {SYS_rename, kNone, 1, kRelinks},
    {SYS_renameat, 0, 1, kMoves},
    {SYS_renameat, 2, 3, kRelinks},
    {SYS_renameat2, 0, 1, kMoves},
    {SYS_renameat2, 2, 3, kRelinks},
};

constexpr int kOwnStateCalls[] = {SYS_mlock,
                                  SYS_mlock2,
                                  SYS_munlock,
                                  SYS_mlockall,
                                  SYS_munlockall,
                                  SYS_flock,
                                  SYS_alarm,
                                  SYS_setitimer,
                                  SYS_getitimer,
                                  SYS_timer_create,
                                  SYS_timer_settime,
                                  SYS_timer_gettime,
                                  SYS_timer_delete,
                                  SYS_timerfd_create,
                                  SYS_timerfd_settime,
                                  SYS_signalfd4,
                                  SYS_setsid,
                                  SYS_getsid,
                                  SYS_getpriority,
                                  SYS_setpriority,
                                  SYS_sched_getparam,
                                  SYS_sched_getscheduler,
                                  SYS_sched_setscheduler,
                                  SYS_sched_get_priority_min,
                                  SYS_sched_get_priority_max,
                                  SYS_setuid,
                                  SYS_setgid,
                                  SYS_setresuid,
                                  SYS_setresgid,
                                  SYS_personality,
                                  SYS_getsockname,
                                  SYS_getpeername,
                                  SYS_getsockopt,
                                  SYS_setsockopt,
                                  kPidfdOpen,
                                  kPidfdSendSignal,
                                  SYS_tkill,
                                  SYS_get_mempolicy,
                                  SYS_splice,
                                  SYS_epoll_create,
                                  SYS_readahead};

std::string read_memory(pid_t task, uint64_t address, size_t size) {
  std::string bytes(size, '\0');
  const iovec local{bytes.data(), size};
  const iovec remote{reinterpret_cast<void*>(address), size};
  bytes.resize(
      static_cast<size_t>(std::max<ssize_t>(process_vm_readv(task, &local, 1, &remote, 1, 0), 0)));
  return bytes;
}

uint64_t read_word(pid_t task, uint64_t address) {
  uint64_t word = 0;
  read_memory(task, address, sizeof word).copy(reinterpret_cast<char*>(&word), sizeof word);
  return word;
}

std::optional<std::string> read_text(pid_t task, uint64_t address) {
  constexpr size_t kUsualSize = 256;
  for (const size_t size : {kUsualSize, size_t{PATH_MAX}}) {
    std::string text = read_memory(task, address, size);
    if (const size_t end = text.find('\0'); end != std::string::npos) {
      text.resize(end);
      return text;
    }
  }
  return std::nullopt;
}

void add_path(SystemCall& call, PathUse use, int folder, std::string path) {
  if (!path.starts_with('/')) {
    const std::string start =
        link_of(call.task, folder == AT_FDCWD ? "cwd" : fmt::format("fd/{}", folder));
    path = path.empty() ? start : start + "/" + path;
  }
  // What is not a path is a pipe or the like, reached through its descriptor.
  if (path.starts_with('/')) {
    call.paths.push_back({use, std::move(path)});
  }
}

PathUse use_of_open(uint64_t flags) {
  if ((flags & (O_PATH | O_DIRECTORY)) != 0) {
    return kFinds;
  }
  if ((flags & O_TRUNC) != 0) {
    return kOverwrites;
  }
  return (flags & (O_ACCMODE | O_CREAT)) != 0 ? kModifies : kReads;
}

SystemCall decode_path_call(pid_t task, const seccomp_data& data) {
  SystemCall call{SystemCall::Kind::kUnknown, task, data.nr};
  for (const PathCall& row : kPathCalls) {
    if (row.number != data.nr) {
      continue;
    }
    const uint64_t address = row.path == kNone ? 0 : data.args[row.path];
    const std::optional<std::string> path = address == 0 ? "" : read_text(task, address);
    if (!path) {
      return {SystemCall::Kind::kUnknown, task, data.nr};
    }
    PathUse use = row.use;
    if (data.nr == SYS_open || data.nr == SYS_openat) {
      use = use_of_open(data.args[row.path + 1]);
    } else if (data.nr == kOpenat2) {
      use = use_of_open(read_word(task, data.args[2]));
    }
    add_path(call, use, row.folder == kNone ? AT_FDCWD : static_cast<int>(data.args[row.folder]),
             *path);
    const bool is_exec = data.nr == SYS_execve || data.nr == SYS_execveat;
    call.kind = is_exec ? SystemCall::Kind::kExec : SystemCall::Kind::kFiles;
  }
  return call;
}

SystemCall decode_connect(pid_t task, const seccomp_data& data) {
  sockaddr_un address{};
  read_memory(task, data.args[1], std::min<size_t>(data.args[2], sizeof address - 1))
      .copy(reinterpret_cast<char*>(&address), sizeof address);
  SystemCall call{SystemCall::Kind::kNetwork, task};
  if (address.sun_family == AF_UNIX && address.sun_path[0] != '\0') {
    call.kind = SystemCall::Kind::kFiles;
    add_path(call, kConnects, AT_FDCWD, address.sun_path);
  }
  return call;
}

#endif

}  // namespace

SystemCall decode_call(const seccomp_notif& notification) {
  using enum SystemCall::Kind;
  const auto task = static_cast<pid_t>(notification.pid);
  const seccomp_data& data = notification.data;
#ifdef __x86_64__
  switch (data.arch == AUDIT_ARCH_X86_64 ? data.nr : kNone) {
    case kNone:
      break;
    case SYS_fork:
    case SYS_vfork:
      return {kFork, task};
    case SYS_clone:
      return {(data.args[0] & CLONE_THREAD) != 0 ? kThread : kFork, task};
    case kClone3:
      return {(read_word(task, data.args[0]) & CLONE_THREAD) != 0 ? kThread : kFork, task};
    case SYS_exit:
    case SYS_exit_group:
      return {kExit, task, static_cast<int>(data.args[0])};
    case SYS_kill:
      return {kFiles, task};
    case SYS_getrandom:
      return {kRandom, task};
    case SYS_mmap:
      return {(data.args[2] & PROT_WRITE) != 0 || (data.args[3] & MAP_ANONYMOUS) != 0 ? kOwnState
                                                                                      : kFiles,
              task};
    case kIoUringSetup:
    case kIoUringEnter:
      // io_uring can open files without the watcher hearing. CMake and CTest are exempt: their
      // libuv uses it only for epoll.
      if (const std::string program = program_of(task);
          program.ends_with("/cmake") || program.ends_with("/ctest")) {
        return {kOwnState, task};
      }
      break;
    case SYS_socket:
      return {data.args[0] == AF_UNIX ? kFiles : kNetwork, task};
    case SYS_connect:
      return decode_connect(task, data);
    default:
      return std::count(std::begin(kOwnStateCalls), std::end(kOwnStateCalls), data.nr) != 0
                 ? SystemCall{kOwnState, task}
                 : decode_path_call(task, data);
  }
#endif
  return {kUnknown, task, data.nr};
}

std::string program_of(pid_t task) {
  return link_of(task, "exe");
}

}  // namespace archmatrix
