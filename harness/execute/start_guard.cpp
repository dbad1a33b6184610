#include "harness/execute/start_guard.h"

#include "harness/support/file_state.h"
#include "harness/support/pattern.h"

namespace archmatrix {

bool StartGuard::allows(const SystemCall& call) {
  has_refused_ = has_refused_ || !is_harmless(call);
  return !has_refused_ || call.kind == SystemCall::Kind::kExit;
}

bool StartGuard::is_harmless(const SystemCall& call) {
  switch (call.kind) {
    case SystemCall::Kind::kFiles:
    case SystemCall::Kind::kExec:
      return std::all_of(call.paths.begin(), call.paths.end(), [&](const SystemCall::Path& path) {
        is_in_program_ = is_in_program_ || (path.name == journal_ && path.is_written());
        return is_harmless(path);
      });
    case SystemCall::Kind::kRandom:
      return !is_in_program_;
    case SystemCall::Kind::kThread:
      return !is_in_program_ && program_of(call.task) == emulator_ &&
             !std::exchange(has_emulator_thread_, true);
    default:
      return false;
  }
}

bool StartGuard::is_harmless(const SystemCall::Path& path) const {
  // Devices that always answer alike, and what a fork inherits of a process's description.
  static const Pattern constant(
      "^/dev/(null|zero|full|tty|std(in|out|err))$|"
      "^/proc(/(self|[0-9]+)(/(exe|maps|auxv|fd/[0-9]+))?)?/?$");
  if (path.name.starts_with(journal_.native()) || constant.found_in(path.name)) {
    return true;
  }
  if (path.is_written() || path.use == PathUse::kConnects) {
    return false;
  }
  std::error_code absent;
  return !is_in_program_ || path.use != PathUse::kReads ||
         !(fs::is_other(path.name, absent) || is_under(path.name, "/proc/self") ||
           is_under(path.name, "/proc/sys/kernel/random") || path.name == "/proc/uptime");
}

}  // namespace archmatrix
