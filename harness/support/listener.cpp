#include "harness/support/listener.h"

#include <cstring>

#include "harness/support/error.h"
#include "harness/support/socket.h"

namespace archmatrix {

Listener::Listener(fs::path socket, std::function<void(int)> serve)
    : path_(std::move(socket)),
      serve_(std::move(serve)),
      socket_(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const sockaddr_un address = socket_address(path_);
  if (bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(socket_.get(), SOMAXCONN) != 0) {
    throw Error("cannot listen on {}: {}", path_.string(), std::strerror(errno));
  }
  acceptor_ = std::thread([this] { accept_connections(); });
}

Listener::~Listener() {
  shutdown(socket_.get(), SHUT_RDWR);
  acceptor_.join();
  unlink(path_.c_str());
}

void Listener::accept_connections() {
  std::list<std::future<void>> sessions;
  while (true) {
    const int connection = accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC);
    // This is how accept reports the shutdown.
    if (connection < 0 && errno == EINVAL) {
      return;
    }
    sessions.remove_if([](const std::future<void>& session) {
      return session.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    if (connection >= 0) {
      sessions.push_back(std::async(std::launch::async, [this, connection] {
        const Descriptor owned(connection);
        serve_(connection);
      }));
    }
  }
}

}  // namespace archmatrix
