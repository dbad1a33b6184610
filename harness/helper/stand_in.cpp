#include <climits>
#include <csignal>

#include "harness/helper/roles.h"
#include "harness/support/socket.h"
#include "runtime/protocol/helper.h"

namespace archmatrix::helper {

int stand_in(const char* socket, const char* number) {
  char folder[PATH_MAX];
  const Descriptor harness = connect_to(socket);
  std::string answer;
  if (harness && getcwd(folder, sizeof folder) != nullptr) {
    std::string request = std::string(number) + '\0' + folder + '\0';
    for (char** entry = environ; *entry != nullptr; ++entry) {
      request += *entry;
      request += '\0';
    }
    write_all(harness.get(), request);
    shutdown(harness.get(), SHUT_WR);
    answer = read_all(harness.get());
  }
  if (answer.size() < 2 || answer[0] != protocol::kNormalEnd) {
    raise(SIGKILL);
  }
  write_all(STDOUT_FILENO, std::string_view(answer).substr(2));
  return static_cast<unsigned char>(answer[1]);
}

}  // namespace archmatrix::helper
