#include <climits>
#include <cstdio>

#include "harness/helper/roles.h"
#include "harness/support/socket.h"
#include "runtime/protocol/profile.h"

namespace archmatrix::helper {

// Tells the runtime that this static program needs none of its rules.
[[gnu::section(".note.archmatrix"), gnu::used,
  gnu::aligned(4)]] static constexpr protocol::MarkNote kMark{protocol::kMarkRuntimeLinkedIn};

Descriptor connect_to(const char* socket) {
  Descriptor connection(::socket(AF_UNIX, SOCK_STREAM, 0));
  const sockaddr_un address = socket_address(socket);
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return Descriptor();
  }
  return connection;
}

}  // namespace archmatrix::helper

int main(int count, char** arguments) {
  namespace helper = archmatrix::helper;
  char own_path[PATH_MAX] = {};
  if (readlink("/proc/self/exe", own_path, sizeof own_path - 1) < 0) {
    std::perror("archmatrix-helper: /proc/self/exe");
    return 2;
  }
  if (!std::string_view(own_path).ends_with("/archmatrix-helper")) {
    return helper::compile(own_path, arguments + 1);
  }
  if (count >= 4 && std::string_view(arguments[1]) == "supervise") {
    return helper::supervise(arguments[2], arguments + 3);
  }
  if (count >= 4 && std::string_view(arguments[1]) == "watch") {
    return helper::watch(arguments[2], arguments + 3);
  }
  if (count == 4 && std::string_view(arguments[1]) == "stand-in") {
    return helper::stand_in(arguments[2], arguments[3]);
  }
  std::fputs("archmatrix-helper is a part of archmatrix, not a command of its own\n", stderr);
  return 2;
}
