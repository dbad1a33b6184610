// Serves a unix socket, each connection on a thread of its own. Destruction waits for them all.
#pragma once

#include <functional>
#include <future>
#include <list>
#include <thread>

#include "harness/support/files.h"

namespace archmatrix {

class Listener {
 public:
  Listener(fs::path socket, std::function<void(int connection)> serve);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  const fs::path& path() const { return path_; }

 private:
  void accept_connections();

  fs::path path_;
  std::function<void(int)> serve_;
  Descriptor socket_;
  std::thread acceptor_;
};

}  // namespace archmatrix
