// What the harness and its small static helper, archmatrix-gate, say to each other.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>
#include <string>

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

// A compiler wrapper reads its instructions from the file of its own name plus this suffix. Each
// NUL-terminated entry opens with one of the letters below.
constexpr const char* kRecipeSuffix = ".recipe";
enum RecipeEntry : char {
  kCommand = 'c',       // a word before the caller's arguments
  kAlways = 'a',        // a word after them
  kLinking = 'l',       // a word after them when linking
  kProgram = 'p',       // a word after them when linking a program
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
