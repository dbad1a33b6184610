#include "runtime/preload/crashes/crash.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/journal.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/newer_libc.h"
#include "runtime/preload/core/profile.h"
#include "runtime/preload/core/text.h"
#include "runtime/preload/crashes/signal_stack.h"
#include "runtime/preload/crashes/snapshot.h"
#include "runtime/preload/events/libraries.h"
#include "runtime/preload/pages/page_fault.h"

// Defined by every sanitizer's library.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __sanitizer_set_report_path(const char*);

namespace archmatrix::runtime {

ARCHMATRIX_NEXT(libc_sigaction, int, sigaction, int, const struct sigaction*, struct sigaction*);

namespace {

struct CrashSignal {
  int number;
  const char* name;
};

constexpr CrashSignal kCrashSignals[] = {
    {SIGQUIT, "SIGQUIT"}, {SIGILL, "SIGILL"},  {SIGTRAP, "SIGTRAP"}, {SIGABRT, "SIGABRT"},
    {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},  {SIGSEGV, "SIGSEGV"}, {SIGSYS, "SIGSYS"},
    {SIGXCPU, "SIGXCPU"}, {SIGXFSZ, "SIGXFSZ"}};

constinit bool watching_for_crashes = false;

// The program's own handlers, where `relay_signal` stands in front of them.
struct RelayedHandler {
  void (*function)(int, siginfo_t*, void*);
  int flags;
};
RelayedHandler relayed_handlers[NSIG];
constexpr int kRelayFlags = static_cast<int>(SA_SIGINFO | SA_RESETHAND);

[[gnu::tls_model("initial-exec")]] thread_local bool thread_is_aborting;

// The page rules need to hear of these before the program does, whatever its own action.
bool is_page_signal(int number) {
  return number == SIGBUS && has_page_faults_to_repair();
}

// Null unless the signal is watched.
const char* watched_signal_name(int number) {
  for (const CrashSignal& watched : kCrashSignals) {
    if (watched.number == number && (watching_for_crashes || is_page_signal(number))) {
      return watched.name;
    }
  }
  return nullptr;
}

// The one place that says what is known about a crash.
void record_crash(int number, const siginfo_t& information, const void* context) {
  const bool is_fault = information.si_code > 0;
  const auto address = is_fault ? reinterpret_cast<unsigned long>(information.si_addr) : 0;
  write_record(Record::kCrash,
               {watched_signal_name(number), NumberText::decimal(information.si_code).text(),
                NumberText::hexadecimal(address).text(),
                NumberText::decimal(kernel_call(SYS_gettid)).text()});
  record_stack(&information, context);
}

void silence_emulator() {
  constexpr uint64_t kNoCore[2] = {};
  kernel_call(SYS_prlimit64, 0, RLIMIT_CORE, as_argument(kNoCore));
  // A core_pattern that is a pipe takes no notice of the limit.
  kernel_call(SYS_prctl, PR_SET_DUMPABLE, 0);
  kernel_call(SYS_close, STDERR_FILENO);
}

void die_of_signal(int number, const siginfo_t* information, const void* context) {
  if (number == SIGXCPU && is_timed_out()) {
    record_stack(information, context);
    // Every signal is blocked, and the harness is about to end the process.
    while (true) {
      kernel_call(SYS_ppoll);
    }
  }
  record_crash(number, *information, context);
  if (is_guest()) {
    silence_emulator();
  }
  // With one thread malloc takes no lock, and a second fault in it ends the process as this would.
  if (number == SIGSEGV && is_surely_single_threaded()) {
    record_ignored_load_error();
  }
  const struct sigaction default_action = {};
  libc_sigaction(number, &default_action, nullptr);
  kernel_call(SYS_tgkill, kernel_call(SYS_getpid), kernel_call(SYS_gettid), number);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
}

bool is_repaired(int number, siginfo_t* information) {
  const KeepErrno keep_errno;
  return is_page_signal(number) && repair_page_fault(information);
}

void take_default_action(int number, siginfo_t* information, void* context) {
  if (!is_repaired(number, information)) {
    die_of_signal(number, information, context);
  }
}

int stand_in_for_default(int number, struct sigaction* previous) {
  struct sigaction action = {};
  action.sa_sigaction = take_default_action;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  return libc_sigaction(number, &action, previous);
}

// For page signals, and for the two cases in which the default action would come back unseen:
// SA_RESETHAND, and abort() after a handler returns.
void relay_signal(int number, siginfo_t* information, void* context) {
  if (is_repaired(number, information)) {
    return;
  }
  const RelayedHandler handler = relayed_handlers[number];
  if (reinterpret_cast<void*>(handler.function) == reinterpret_cast<void*>(SIG_IGN)) {
    // A fault cannot be ignored.
    if (information->si_code > 0) {
      die_of_signal(number, information, context);
    }
    return;
  }
  const bool ends_program = number == SIGABRT && thread_is_aborting;
  thread_is_aborting = false;
  if ((handler.flags & SA_RESETHAND) != 0) {
    stand_in_for_default(number, nullptr);
  }
  handler.function(number, information, context);
  if (ends_program) {
    die_of_signal(number, information, context);
  }
}

int install_action(int number, const struct sigaction* action, struct sigaction* previous) {
  if (action == nullptr) {
    return libc_sigaction(number, nullptr, previous);
  }
  if (action->sa_handler == SIG_DFL) {
    return stand_in_for_default(number, previous);
  }
  const bool needs_relay = number == SIGABRT || (action->sa_flags & SA_RESETHAND) != 0;
  if (!is_page_signal(number) && (action->sa_handler == SIG_IGN || !needs_relay)) {
    return libc_sigaction(number, action, previous);
  }
  relayed_handlers[number] = {action->sa_sigaction, action->sa_flags};
  struct sigaction relay = *action;
  relay.sa_sigaction = relay_signal;
  relay.sa_flags = (action->sa_flags & ~kRelayFlags) | SA_SIGINFO;
  return libc_sigaction(number, &relay, previous);
}

int change_action(int number, const struct sigaction* action, struct sigaction* previous) {
  if (watched_signal_name(number) == nullptr) {
    return libc_sigaction(number, action, previous);
  }
  const RelayedHandler relayed = relayed_handlers[number];
  const int result = install_action(number, action, previous);
  if (result == 0 && previous != nullptr) {
    if (previous->sa_sigaction == take_default_action) {
      *previous = {};
    } else if (previous->sa_sigaction == relay_signal) {
      previous->sa_sigaction = relayed.function;
      previous->sa_flags = (previous->sa_flags & ~kRelayFlags) | (relayed.flags & kRelayFlags);
    }
  }
  return result;
}

sighandler_t change_handler(int number, sighandler_t handler, unsigned flags) {
  struct sigaction action = {};
  struct sigaction previous = {};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  if ((flags & SA_NODEFER) == 0) {
    sigaddset(&action.sa_mask, number);
  }
  return change_action(number, &action, &previous) == 0 ? previous.sa_handler : SIG_ERR;
}

bool is_watched_change(int number, sighandler_t handler) {
  return watched_signal_name(number) != nullptr && handler != SIG_ERR;
}

// Shells and interpreters always handle the requests to stop, which seldom come.
void note_interrupting_handler(int number, sighandler_t handler) {
  if (handler != SIG_DFL && handler != SIG_IGN && number != SIGINT && number != SIGTERM &&
      number != SIGHUP && number != SIGQUIT) {
    write_record(Record::kInterruptible, {NumberText::decimal(number).text()});
  }
}

[[maybe_unused]] bool is_system_shell() {
  const KeepErrno keep_errno;
  char path[sizeof("/usr/bin/dash") + 1];
  return read_link("/proc/self/exe", path, sizeof(path)) && same_text(base_name(path), "dash");
}

}  // namespace

void watch_for_crashes() {
  // A sanitizer reports crashes itself, and the host's tools are not under test.
  watching_for_crashes =
      __sanitizer_set_report_path == nullptr && (is_guest() || !profile().is_emulated());
  if (watching_for_crashes) {
    use_spare_signal_stacks();
  }
  for (const CrashSignal& watched : kCrashSignals) {
    struct sigaction current = {};
    if (watched_signal_name(watched.number) != nullptr &&
        change_action(watched.number, nullptr, &current) == 0) {
      install_action(watched.number, &current, nullptr);
    }
  }
}

ARCHMATRIX_REPLACE(int, sigaction, int number, const struct sigaction* action,
                   struct sigaction* previous) {
#ifdef ARCHMATRIX_HOST
  // A signal can interrupt a call that waits for the harness's watcher, even fork() or stat(). dash
  // asks for no restart, and would take the end of one command in a pipe for a missing file.
  if (number == SIGCHLD && action != nullptr && is_system_shell()) {
    struct sigaction restarting = *action;
    restarting.sa_flags |= SA_RESTART;
    return change_action(number, &restarting, previous);
  }
#endif
  if (action != nullptr && (action->sa_flags & SA_RESTART) == 0) {
    note_interrupting_handler(number, action->sa_handler);
  }
  return change_action(number, action, previous);
}

ARCHMATRIX_INTERPOSE(sighandler_t, signal, int number, sighandler_t handler) {
  return is_watched_change(number, handler) ? change_handler(number, handler, SA_RESTART)
                                            : next_signal(number, handler);
}

// What signal() is in strict ISO C.
ARCHMATRIX_INTERPOSE(sighandler_t, __sysv_signal, int number, sighandler_t handler) {
  note_interrupting_handler(number, handler);
  return is_watched_change(number, handler)
             ? change_handler(number, handler, SA_RESETHAND | SA_NODEFER)
             : next___sysv_signal(number, handler);
}

ARCHMATRIX_INTERPOSE(void, abort) {
  thread_is_aborting = true;
  struct sigaction current = {};
  // abort() overrides SIG_IGN.
  if (watching_for_crashes && libc_sigaction(SIGABRT, nullptr, &current) == 0 &&
      current.sa_handler == SIG_IGN) {
    stand_in_for_default(SIGABRT, nullptr);
  }
  next_abort();
}

ARCHMATRIX_INTERPOSE(void, __assert_fail, const char* condition, const char* file, unsigned line,
                     const char* function) {
  thread_is_aborting = true;
  next___assert_fail(condition, file, line, function);
}

}  // namespace archmatrix::runtime
