#include "runtime/preload/exec/debugger.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "runtime/preload/core/journal.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/events/lifetime.h"

namespace archmatrix::runtime {

bool is_wanted_by_debugger(const char* path, const char* const* environment) {
  const BesideJournal socket_path(protocol::kDebuggerSuffix);
  if (!socket_path.exists()) {
    return false;
  }
  sockaddr_un address = {};
  address.sun_family = AF_UNIX;
  memcpy(address.sun_path, socket_path.text(),
         strnlen(socket_path.text(), sizeof(address.sun_path) - 1));
  const KernelFile harness(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (connect(harness.descriptor(), reinterpret_cast<sockaddr*>(&address), sizeof(address)) != 0) {
    return false;
  }
  // gdb is not an ancestor of this process, so Yama would refuse it.
  kernel_call(SYS_prctl, PR_SET_PTRACER, static_cast<long>(PR_SET_PTRACER_ANY));
  const NumberText process = NumberText::decimal(kernel_call(SYS_getpid));
  for (const char* part : {process.text(), "\t", launched_rank(environment), "\t", path}) {
    send(harness.descriptor(), part, strlen(part), MSG_NOSIGNAL);
  }
  shutdown(harness.descriptor(), SHUT_WR);
  char answer = 0;
  harness.read(&answer, 1);
  kernel_call(SYS_prctl, PR_SET_PTRACER, 0);
  return answer == protocol::kDebugThis;
}

}  // namespace archmatrix::runtime
