// Listens to the system calls of a command and all its descendants, through a seccomp filter.
// Unlike an interposed function, that sees fopen, static programs and the emulator itself. The
// compilers among those processes are served from the object store.
#pragma once

#include "harness/support/listener.h"
#include "harness/watch/object_store.h"

namespace archmatrix {

class Watch {
 public:
  // A call that this refuses fails with EPERM.
  using Guard = std::function<bool(const SystemCall&)>;

  Watch(const fs::path& socket, InputTable& table, ObjectStore& store, TraceSetting setting);
  // Must come after the end of the command's processes, whose calls would otherwise fail.
  ~Watch();
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;

  Strings watching(const Strings& command) const;
  void set_guard(Guard guard);

  // False where the kernel would not let us listen.
  bool is_listening();
  // Whether a signal came while a call waited to be heard, so that it may have failed with EINTR.
  // Asking resets it.
  bool was_disturbed();
  // As Tracer::take(). If nothing was heard, the one trace says so as its doubt.
  std::vector<Trace> take();

 private:
  void serve(int connection);
  void listen(const Descriptor& calls);
  void serve_compiler(int connection);
  bool restore(pid_t compiler, const Compilation& compilation);

  InputTable& table_;
  ObjectStore& store_;
  std::mutex mutex_;
  Tracer tracer_;
  Guard guard_;
  bool is_listening_ = false;
  bool missed_a_call_ = false;
  bool is_stopping_ = false;
  std::optional<pthread_t> listening_thread_;
  Listener listener_;
};

// Whether the kernel or a container has kept some command of this run from being watched.
bool was_watching_refused();

}  // namespace archmatrix
