#include "harness/watch/watch.h"

#include <poll.h>

#include <sys/ioctl.h>
#include <csignal>

#include "harness/support/interrupt.h"
#include "harness/support/places.h"
#include "harness/support/socket.h"
#include "harness/watch/filter.h"
#include "runtime/protocol/helper.h"

namespace archmatrix {
namespace {

// The listening thread blocks in an ioctl, which only a signal can end.
constexpr int kWakeSignal = SIGURG;

// From Linux 6.6, the caller and the listener can hand their core to each other.
constexpr unsigned long kSetListenerFlags = _IOW('!', 4, uint64_t);
constexpr unsigned long kWakeOnSameCore = 1;

std::atomic<bool> is_refused;

}  // namespace

bool was_watching_refused() {
  return is_refused;
}

Watch::Watch(const fs::path& socket, InputTable& table, ObjectStore& store, TraceSetting setting)
    : table_(table),
      store_(store),
      tracer_(table, std::move(setting)),
      listener_(socket, [this](int connection) { serve(connection); }) {
  struct sigaction wake {};
  wake.sa_handler = [](int /*signal*/) {};
  sigaction(kWakeSignal, &wake, nullptr);
}

Watch::~Watch() {
  std::unique_lock lock(mutex_);
  is_stopping_ = true;
  while (listening_thread_) {
    pthread_kill(*listening_thread_, kWakeSignal);
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::microseconds(50));
    lock.lock();
  }
}

Strings Watch::watching(const Strings& command) const {
  Strings arguments{helper_program(), "watch", listener_.path()};
  append(arguments, command);
  return arguments;
}

void Watch::set_guard(Guard guard) {
  const std::lock_guard lock(mutex_);
  guard_ = std::move(guard);
}

bool Watch::is_listening() {
  const std::lock_guard lock(mutex_);
  return is_listening_;
}

bool Watch::was_disturbed() {
  const std::lock_guard lock(mutex_);
  return std::exchange(missed_a_call_, false);
}

std::vector<Trace> Watch::take() {
  const std::lock_guard lock(mutex_);
  std::vector<Trace> traces = tracer_.take();
  if (!is_listening_) {
    traces.front().doubt = "its system calls could not be watched";
  }
  return traces;
}

void Watch::serve(int connection) {
  char request = 0;
  recv(connection, &request, 1, 0);
  if (request == protocol::kCompileRequest) {
    return serve_compiler(connection);
  }
  send_message(connection, {watch_filter()});
  if (DescriptorMessage answer(-1); recvmsg(connection, &answer.header, MSG_CMSG_CLOEXEC) > 0) {
    listen(Descriptor(answer.descriptor()));
  } else if (answer.header.msg_controllen == 0 && !interrupted()) {
    is_refused = true;
  }
}

void Watch::listen(const Descriptor& calls) {
  ioctl(calls.get(), kSetListenerFlags, kWakeOnSameCore);
  std::unique_lock lock(mutex_);
  listening_thread_ = pthread_self();
  while (!is_stopping_) {
    seccomp_notif notification{};
    lock.unlock();
    // Not poll(), which would hide a call that was withdrawn.
    const int problem =
        ioctl(calls.get(), SECCOMP_IOCTL_NOTIF_RECV, &notification) == 0 ? 0 : errno;
    lock.lock();
    if (problem == 0) {
      is_listening_ = true;
      const SystemCall call = decode_call(notification);
      tracer_.hear(call);
      const bool is_allowed = !guard_ || guard_(call);
      seccomp_notif_resp response{
          .id = notification.id,
          .val = 0,
          .error = is_allowed ? 0 : -EPERM,
          .flags = is_allowed ? static_cast<unsigned>(SECCOMP_USER_NOTIF_FLAG_CONTINUE) : 0};
      ioctl(calls.get(), SECCOMP_IOCTL_NOTIF_SEND, &response);
    } else if (pollfd ended{calls.get(), 0, 0}; poll(&ended, 1, 0) > 0) {
      break;
    } else if (problem == ENOENT) {
      missed_a_call_ = true;
    }
  }
  listening_thread_.reset();
}

void Watch::serve_compiler(int connection) {
  ucred compiler{};
  socklen_t size = sizeof compiler;
  getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &compiler, &size);
  const Strings request = receive_message(connection);
  const std::string key = ObjectStore::key_of(request);
  std::unique_lock lock(mutex_);
  const bool is_watched = tracer_.open_compilation(compiler.pid);
  lock.unlock();
  const std::optional<Compilation> known = is_watched ? store_.recall(key) : std::nullopt;
  const bool is_restored = known && restore(compiler.pid, *known);
  send_message(connection, is_restored ? known->printed : Strings{});
  const Strings printed = is_restored ? Strings{} : receive_message(connection);
  if (is_watched) {
    lock.lock();
    const Trace trace = tracer_.close_compilation(compiler.pid);
    lock.unlock();
    if (!printed.empty()) {
      store_.remember(key, trace, printed);
    }
  }
}

bool Watch::restore(pid_t compiler, const Compilation& compilation) {
  {
    SystemCall writes{SystemCall::Kind::kFiles, compiler};
    for (const StoredFile& output : compilation.outputs) {
      writes.paths.push_back({PathUse::kOverwrites, table_.path_of(output.name)});
    }
    const std::lock_guard lock(mutex_);
    tracer_.add_inputs(compiler, compilation.inputs);
    tracer_.hear(writes);
  }
  return std::all_of(compilation.outputs.begin(), compilation.outputs.end(),
                     [&](const StoredFile& output) { return store_.restore(output); });
}

}  // namespace archmatrix
