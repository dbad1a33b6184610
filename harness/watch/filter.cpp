#include "harness/watch/filter.h"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/random.h>

#include <memory>

#include "harness/support/descriptor.h"
#include "harness/support/text.h"

namespace archmatrix {
namespace {

// Calls that learn nothing from outside the process, and leave nothing there, that opening a file
// has not already shown. The watcher hears every other call.
constexpr const char* kQuietCalls =
    "read write futex close lseek fstat mprotect munmap mremap brk madvise msync mincore readv "
    "writev pread64 pwrite64 preadv pwritev rt_sigaction rt_sigprocmask rt_sigreturn "
    "rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack sched_yield sched_getaffinity "
    "sched_setaffinity nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time "
    "times getrusage getpid gettid getppid getpgrp getpgid setpgid getuid geteuid getgid getegid "
    "getresuid getresgid getgroups uname sysinfo getcwd fchdir getcpu arch_prctl prctl capget "
    "capset set_tid_address set_robust_list rseq membarrier prlimit64 getrlimit setrlimit wait4 "
    "waitid dup dup2 dup3 close_range pipe pipe2 fcntl ioctl poll ppoll select pselect6 "
    "epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2 memfd_create ftruncate fallocate "
    "fsync fdatasync fadvise64 sendfile copy_file_range umask tgkill pause restart_syscall "
    "socketpair sendmsg recvmsg sendto recvfrom shutdown ";

std::string build_filter() {
  const std::unique_ptr<void, decltype(&seccomp_release)> filter(seccomp_init(SCMP_ACT_NOTIFY),
                                                                 seccomp_release);
  // Only x86-64's calls are decoded.
  if (!filter || seccomp_arch_native() != SCMP_ARCH_X86_64) {
    return "";
  }
  seccomp_attr_set(filter.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_NOTIFY);
  for (const std::string& call : words(kQuietCalls)) {
    seccomp_rule_add(filter.get(), SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(call.c_str()), 0);
  }
  const auto allow_if = [&](int call, scmp_arg_cmp flag) {
    seccomp_rule_add_array(filter.get(), SCMP_ACT_ALLOW, call, 1, &flag);
  };
  allow_if(SCMP_SYS(mmap), {3, SCMP_CMP_MASKED_EQ, MAP_SHARED, 0});
  // This is how glibc spells fstat, and how it seeds malloc and temporary names.
  allow_if(SCMP_SYS(newfstatat), {3, SCMP_CMP_MASKED_EQ, AT_EMPTY_PATH, AT_EMPTY_PATH});
  allow_if(SCMP_SYS(getrandom), {2, SCMP_CMP_MASKED_EQ, GRND_NONBLOCK, GRND_NONBLOCK});
  // Once the watcher has gone, every heard call fails, and a program that takes fork's -1 for a
  // child, as CMake does, would kill all of the user's processes. So only an id above 1 is quiet.
  constexpr scmp_datum_t kSign = 1U << 31;
  for (scmp_datum_t bit = 2; bit < kSign; bit *= 2) {
    allow_if(SCMP_SYS(kill), {0, SCMP_CMP_MASKED_EQ, kSign | bit, bit});
  }
  const Descriptor program(memfd_create("filter", MFD_CLOEXEC));
  seccomp_export_bpf(filter.get(), program.get());
  lseek(program.get(), 0, SEEK_SET);
  return read_all(program.get());
}

}  // namespace

const std::string& watch_filter() {
  static const std::string filter = build_filter();
  return filter;
}

}  // namespace archmatrix
