#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/syscall.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "harness/gate/protocol.h"
#include "harness/gate/roles.h"

namespace archmatrix::gate {
namespace {

#ifdef __x86_64__

// Calls that learn nothing from outside the process, and leave nothing there, that opening a file
// has not already shown. The harness hears of every other call.
constexpr int kQuietCalls[] = {SYS_read,
                               SYS_write,
                               SYS_futex,
                               SYS_close,
                               SYS_lseek,
                               SYS_fstat,
                               SYS_mprotect,
                               SYS_munmap,
                               SYS_mremap,
                               SYS_brk,
                               SYS_madvise,
                               SYS_msync,
                               SYS_mincore,
                               SYS_readv,
                               SYS_writev,
                               SYS_pread64,
                               SYS_pwrite64,
                               SYS_preadv,
                               SYS_pwritev,
                               SYS_rt_sigaction,
                               SYS_rt_sigprocmask,
                               SYS_rt_sigreturn,
                               SYS_rt_sigpending,
                               SYS_rt_sigsuspend,
                               SYS_rt_sigtimedwait,
                               SYS_sigaltstack,
                               SYS_sched_yield,
                               SYS_sched_getaffinity,
                               SYS_sched_setaffinity,
                               SYS_nanosleep,
                               SYS_clock_nanosleep,
                               SYS_clock_gettime,
                               SYS_clock_getres,
                               SYS_gettimeofday,
                               SYS_time,
                               SYS_times,
                               SYS_getrusage,
                               SYS_getpid,
                               SYS_gettid,
                               SYS_getppid,
                               SYS_getpgrp,
                               SYS_getpgid,
                               SYS_setpgid,
                               SYS_getuid,
                               SYS_geteuid,
                               SYS_getgid,
                               SYS_getegid,
                               SYS_getresuid,
                               SYS_getresgid,
                               SYS_getgroups,
                               SYS_uname,
                               SYS_sysinfo,
                               SYS_getcwd,
                               SYS_fchdir,
                               SYS_getcpu,
                               SYS_arch_prctl,
                               SYS_prctl,
                               SYS_capget,
                               SYS_capset,
                               SYS_set_tid_address,
                               SYS_set_robust_list,
                               SYS_rseq,
                               SYS_membarrier,
                               SYS_prlimit64,
                               SYS_getrlimit,
                               SYS_setrlimit,
                               SYS_wait4,
                               SYS_waitid,
                               SYS_dup,
                               SYS_dup2,
                               SYS_dup3,
                               SYS_close_range,
                               SYS_pipe,
                               SYS_pipe2,
                               SYS_fcntl,
                               SYS_ioctl,
                               SYS_poll,
                               SYS_ppoll,
                               SYS_select,
                               SYS_pselect6,
                               SYS_epoll_create1,
                               SYS_epoll_ctl,
                               SYS_epoll_wait,
                               SYS_epoll_pwait,
                               SYS_eventfd2,
                               SYS_memfd_create,
                               SYS_ftruncate,
                               SYS_fallocate,
                               SYS_fsync,
                               SYS_fdatasync,
                               SYS_fadvise64,
                               SYS_sendfile,
                               SYS_copy_file_range,
                               SYS_umask,
                               SYS_tgkill,
                               SYS_kill,
                               SYS_pause,
                               SYS_restart_syscall,
                               SYS_socketpair,
                               SYS_sendmsg,
                               SYS_recvmsg,
                               SYS_sendto,
                               SYS_recvfrom,
                               SYS_shutdown};

constexpr sock_filter load(size_t offset) {
  return BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<uint32_t>(offset));
}

constexpr sock_filter skip_unless(uint16_t test, uint32_t value, uint8_t count) {
  return BPF_JUMP(BPF_JMP | test | BPF_K, value, 0, count);
}

constexpr sock_filter kAllow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
constexpr sock_filter kTell = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF);

std::vector<sock_filter> filter() {
  std::vector<sock_filter> program{load(offsetof(seccomp_data, arch)),
                                   BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
                                   kTell, load(offsetof(seccomp_data, nr))};
  for (const int call : kQuietCalls) {
    program.insert(program.end(), {skip_unless(BPF_JEQ, call, 1), kAllow});
  }
  const auto decide_by_flag = [&](int call, size_t argument, uint32_t flag, sock_filter with,
                                  sock_filter without) {
    program.insert(program.end(), {skip_unless(BPF_JEQ, call, 4),
                                   load(offsetof(seccomp_data, args) + argument * sizeof(uint64_t)),
                                   skip_unless(BPF_JSET, flag, 1), with, without});
  };
  decide_by_flag(SYS_mmap, 3, MAP_SHARED, kTell, kAllow);
  // This is how glibc spells fstat, and how it seeds malloc and temporary names.
  decide_by_flag(SYS_newfstatat, 3, AT_EMPTY_PATH, kAllow, kTell);
  decide_by_flag(SYS_getrandom, 2, GRND_NONBLOCK, kAllow, kTell);
  program.push_back(kTell);
  return program;
}

Descriptor install_filter() {
  std::vector<sock_filter> program = filter();
  const sock_fprog whole{static_cast<unsigned short>(program.size()), program.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  // Without the last flag, a signal could make a waiting call fail with EINTR.
  constexpr unsigned kFlags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW |
                              SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
  return Descriptor(
      static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, kFlags, &whole)));
}

#else

Descriptor install_filter() {
  return Descriptor();
}

#endif

void hand_over(const char* socket) {
  const Descriptor harness = connect_to(socket);
  const Descriptor calls = harness ? install_filter() : Descriptor();
  if (calls) {
    DescriptorMessage message(calls.get());
    sendmsg(harness.get(), &message.header, MSG_NOSIGNAL);
    setenv(kWatchSocketVariable, socket, 1);
  }
}

}  // namespace

int watch(const char* socket, char** command) {
  hand_over(socket);
  execvp(command[0], command);
  std::fprintf(stderr, "archmatrix: cannot start %s: %s\n", command[0], std::strerror(errno));
  return 127;
}

}  // namespace archmatrix::gate
