// What the harness and its small static helper, archmatrix-gate, say to each other.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>
#include <string>
#include <vector>

#include "harness/support/descriptor.h"

namespace archmatrix::gate {

// A supervisor reports on this socket how its command ended, and ends the survivors when the
// socket closes.
constexpr int kControlDescriptor = 3;
struct Ending {
  int wait_status;
  bool has_survivors;
};

// Names the socket on which a compiler asks for a core. The answer is one byte, and the core is
// free again when the connection closes.
constexpr const char* kCoreSocketVariable = "ARCHMATRIX_CORE_SOCKET";

// Names the socket of the watcher, if there is one. A compiler sends kCompileRequest and a message:
// its folder, its variables and its command. The answer is what it printed last time, or an empty
// message; it then compiles, sends what it printed if it succeeded, and waits for the socket to
// close.
constexpr const char* kWatchSocketVariable = "ARCHMATRIX_WATCH_SOCKET";
constexpr char kCompileRequest = 'c';

using Message = std::vector<std::string>;

inline void send_message(int socket, const Message& message) {
  std::string bytes;
  const auto add_size = [&](size_t size) {
    bytes.append(reinterpret_cast<const char*>(&size), sizeof size);
  };
  add_size(message.size());
  for (const std::string& part : message) {
    add_size(part.size());
    bytes += part;
  }
  write_all(socket, bytes);
}

// Empty if the other side has gone.
inline Message receive_message(int socket) {
  const auto receive = [&](void* place, size_t size) {
    return size == 0 ||
           TEMP_FAILURE_RETRY(recv(socket, place, size, MSG_WAITALL)) == static_cast<ssize_t>(size);
  };
  size_t size = 0;
  Message message(receive(&size, sizeof size) ? size : 0);
  for (std::string& part : message) {
    part.resize(receive(&size, sizeof size) ? size : 1);
    if (!receive(part.data(), part.size())) {
      return {};
    }
  }
  return message;
}

// A compiler wrapper reads its instructions from the file of its own name plus this suffix. Each
// NUL-terminated entry opens with one of the letters below.
constexpr const char* kRecipeSuffix = ".recipe";
enum RecipeEntry : char {
  kCommand = 'c',       // a word before the caller's arguments
  kDefault = 'd',       // one that is dropped if the command fails with it
  kAlways = 'a',        // a word after them
  kLinking = 'l',       // a word after them when linking
  kProgram = 'p',       // a word after them when linking a program
  kLensMark = 'm',      // one when linking, unless an object lacks the lens's flags
  kStatic = 's',        // a word after them when linking statically
  kBeforeStatic = 'b',  // a shell command to run first when linking statically
  kPrecompiled = 'h',   // a folder for precompiled GoogleTest headers
  kExcluded = 'x',      // a word to leave out of them; these come before all that are conditional
  kEnvironment = 'e'    // NAME=VALUE
};

// A test's stand-in sends its number, folder and environment, each NUL-terminated. The answer is
// one of these letters, the exit code as one byte, then the output to print. No CTest property can
// turn an abnormal end into a pass.
constexpr char kNormalEnd = 'n';
constexpr char kAbnormalEnd = 'a';

// One byte that carries a descriptor: a watched command sends the listening end of its filter.
class DescriptorMessage {
 public:
  explicit DescriptorMessage(int descriptor) {
    cmsghdr* rights = CMSG_FIRSTHDR(&header);
    rights->cmsg_len = CMSG_LEN(sizeof descriptor);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
  }
  DescriptorMessage(const DescriptorMessage&) = delete;
  DescriptorMessage& operator=(const DescriptorMessage&) = delete;

  char byte() const { return byte_; }
  int descriptor() const {
    int received = -1;
    std::memcpy(&received, control_ + CMSG_LEN(0), sizeof received);
    return received;
  }

 private:
  char byte_ = 0;
  iovec data_{&byte_, 1};
  alignas(cmsghdr) char control_[CMSG_SPACE(sizeof(int))] = {};

 public:
  msghdr header{nullptr, 0, &data_, 1, control_, sizeof control_, 0};
};

inline sockaddr_un socket_address(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

}  // namespace archmatrix::gate
