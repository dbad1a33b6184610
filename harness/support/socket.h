// Messages on a unix socket. These need no library, so the static helper uses them too.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>
#include <string>
#include <vector>

#include "harness/support/descriptor.h"

namespace archmatrix {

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

}  // namespace archmatrix
