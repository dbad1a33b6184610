#include <linux/filter.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "harness/helper/roles.h"
#include "harness/support/seccomp_abi.h"
#include "harness/support/socket.h"
#include "runtime/protocol/helper.h"
#include "runtime/protocol/variables.h"

namespace archmatrix::helper {
namespace {

// Not libseccomp's loader, which before 2.6 lacks the last flag. Without that, a signal could make
// a waiting call fail with EINTR.
Descriptor install_filter(std::string program) {
  const sock_fprog whole{static_cast<unsigned short>(program.size() / sizeof(sock_filter)),
                         reinterpret_cast<sock_filter*>(program.data())};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  constexpr unsigned kFlags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW |
                              SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
  return Descriptor(
      static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, kFlags, &whole)));
}

void hand_over(const char* socket) {
  const Descriptor harness = connect_to(socket);
  write_all(harness.get(), {&protocol::kWatchRequest, 1});
  const Message filter = receive_message(harness.get());
  const Descriptor calls = filter.empty() ? Descriptor() : install_filter(filter[0]);
  if (calls) {
    DescriptorMessage message(calls.get());
    sendmsg(harness.get(), &message.header, MSG_NOSIGNAL);
    setenv(protocol::kWatchSocketVariable, socket, 1);
  }
}

}  // namespace

int watch(const char* socket, char** command) {
  hand_over(socket);
  execvp(command[0], command);
  std::fprintf(stderr, "archmatrix: cannot start %s: %s\n", command[0], std::strerror(errno));
  return 127;
}

}  // namespace archmatrix::helper
