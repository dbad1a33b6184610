#include "harness/support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <mutex>
#include <thread>

#include "harness/support/error.h"
#include "harness/support/interrupt.h"
#include "harness/support/pattern.h"
#include "harness/support/places.h"
#include "harness/support/socket.h"
#include "runtime/protocol/helper.h"
#include "runtime/protocol/variables.h"

namespace archmatrix {

class Survivors {
 public:
  Survivors(pid_t supervisor, Descriptor control, Descriptor output)
      : supervisor_(supervisor), control_(std::move(control)), output_(std::move(output)) {}
  Survivors(const Survivors&) = delete;
  Survivors& operator=(const Survivors&) = delete;

  ~Survivors() {
    shutdown(control_.get(), SHUT_WR);
    TEMP_FAILURE_RETRY(waitpid(supervisor_, nullptr, 0));
    if (drain_.joinable()) {
      drain_.join();
    }
  }

  pid_t supervisor() const { return supervisor_; }
  int control() const { return control_.get(); }
  int output() const { return output_.get(); }

  // A daemon must not block on, or be killed by, a pipe that nobody reads.
  void keep_draining() {
    drain_ = std::thread([this] {
      std::string ignored;
      pollfd watched[] = {{output(), POLLIN, 0}, {control(), POLLIN, 0}};
      while (TEMP_FAILURE_RETRY(poll(watched, 2, -1)) > 0 && watched[1].revents == 0 &&
             read_some(output(), ignored)) {
        ignored.clear();
      }
    });
  }

 private:
  pid_t supervisor_;
  Descriptor control_;
  Descriptor output_;
  std::thread drain_;
};

namespace {

using Clock = std::chrono::steady_clock;

// Strings in the form that exec takes.
class StringArray {
 public:
  explicit StringArray(Strings strings) : strings_(std::move(strings)) {
    for (std::string& string : strings_) {
      pointers_.push_back(string.data());
    }
    pointers_.push_back(nullptr);
  }
  char* const* get() const { return pointers_.data(); }

 private:
  Strings strings_;
  std::vector<char*> pointers_;
};

StringArray assignments(const Environment& environment) {
  Strings list;
  for (const auto& [name, value] : environment) {
    list.push_back(fmt::format("{}={}", name, value));
  }
  return StringArray(list);
}

// Takes the file actions, and starts the child with no signal ignored or blocked.
pid_t spawn(const Strings& arguments, const Command& command, posix_spawn_file_actions_t& actions,
            short flags) {
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  posix_spawnattr_setflags(
      &attributes, static_cast<short>(flags | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK));
  pid_t child = 0;
  const StringArray words(arguments);
  const StringArray variables = assignments(command.environment);
  std::unique_lock lock(writing_programs());
  const int problem = posix_spawnp(&child, arguments[0].c_str(), &actions, &attributes, words.get(),
                                   variables.get());
  lock.unlock();
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (problem != 0) {
    throw Error("cannot start {}: {}", command.arguments[0], std::strerror(problem));
  }
  return child;
}

std::shared_ptr<Survivors> start_supervised(const Command& command) {
  if (!command.folder.empty() && access((command.folder / ".").c_str(), X_OK) != 0) {
    throw Error("cannot start {} in {}: {}", command.arguments[0], command.folder.string(),
                std::strerror(errno));
  }
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) {
    throw Error("cannot create a pipe: {}", std::strerror(errno));
  }
  Descriptor our_output(ends[0]);
  const Descriptor their_output(ends[1]);
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    throw Error("cannot create a socket: {}", std::strerror(errno));
  }
  Descriptor our_control(ends[0]);
  const Descriptor their_control(ends[1]);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, their_output.get(), STDOUT_FILENO);
  if (command.with_errors) {
    posix_spawn_file_actions_adddup2(&actions, their_output.get(), STDERR_FILENO);
  } else {
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  }
  posix_spawn_file_actions_adddup2(&actions, their_control.get(), protocol::kControlDescriptor);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  Strings arguments{helper_program(), "supervise", command.folder.empty() ? "." : command.folder};
  append(arguments, command.arguments);
  // In its own process group, the command does not get the terminal's Ctrl-C. A session of its own
  // would also escape the user's `nice`.
  const pid_t supervisor = spawn(arguments, command, actions, POSIX_SPAWN_SETPGROUP);
  return std::make_shared<Survivors>(supervisor, std::move(our_control), std::move(our_output));
}

// Gathers output within the command's limit, and hands on each whole line.
class Collector {
 public:
  explicit Collector(const Command& command) : command_(command) {}

  bool read_from(int descriptor) {
    const bool more = read_some(descriptor, output_);
    for (size_t end = 0; command_.on_line && (end = output_.find('\n', line_)) != output_.npos;) {
      command_.on_line(output_.substr(line_, end - line_));
      line_ = end + 1;
    }
    if (output_.size() > 2 * command_.output_limit) {
      drop_middle();
    }
    return more;
  }

  void finish(ProcessResult& ran) {
    if (dropped_ > 0 || output_.size() > command_.output_limit) {
      drop_middle();
      output_.insert(command_.output_limit / 2, fmt::format("\n[{} bytes left out]\n", dropped_));
      ran.truncated = true;
    }
    ran.output = std::move(output_);
  }

 private:
  void drop_middle() {
    const size_t excess = output_.size() - command_.output_limit;
    output_.erase(command_.output_limit / 2, excess);
    dropped_ += excess;
    line_ = output_.size();
  }

  const Command& command_;
  std::string output_;
  size_t line_ = 0;
  size_t dropped_ = 0;
};

int milliseconds_left(const Command& command, Clock::time_point start) {
  if (!command.timeout) {
    return -1;
  }
  const Seconds left = *command.timeout - (Clock::now() - start);
  return static_cast<int>(std::clamp(left.count() * 1000, 0.0, 2e9));
}

// What was written before the command ended is in the pipe, which holds at most 1 MiB.
void read_rest(int output, Collector& collector) {
  pollfd watched{output, POLLIN, 0};
  for (int reads = 0; reads < 16 && poll(&watched, 1, 0) > 0; ++reads) {
    if (!collector.read_from(output)) {
      return;
    }
  }
}

}  // namespace

Environment parse_environment(const Strings& assignments) {
  Environment environment;
  for (const std::string& assignment : assignments) {
    if (const size_t equals = assignment.find('='); equals != std::string::npos) {
      environment[assignment.substr(0, equals)] = assignment.substr(equals + 1);
    }
  }
  return environment;
}

Environment current_environment() {
  Strings assignments;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    assignments.emplace_back(*entry);
  }
  return parse_environment(assignments);
}

const std::string& inherited_state() {
  static const std::string state = [] {
    utsname kernel{};
    uname(&kernel);
    Strings parts{kernel.release, kernel.version, kernel.nodename, read_file("/proc/self/limits")};
    const std::string facts = read_file("/proc/self/status") + read_file("/proc/cpuinfo");
    for (const char* field :
         {"Umask", "Uid", "Gid", "Groups", "CapEff", "Cpus_allowed", "model name", "flags"}) {
      parts.push_back(
          Pattern(fmt::format("^{}\t*:.*", field)).match(facts).value_or(Strings(1)).front());
    }
    return digest(parts);
  }();
  return state;
}

std::string digest_of(const Environment& environment) {
  Strings parts;
  for (const auto& [name, value] : environment) {
    append(parts, {name, value});
  }
  return digest(parts);
}

Environment significant_environment(Environment environment) {
  for (const char* name : {"_", "OLDPWD", "PWD", "SHLVL", protocol::kCoreSocketVariable,
                           protocol::kWatchSocketVariable}) {
    environment.erase(name);
  }
  return environment;
}

std::string signal_name(int signal) {
  static const Strings names = words(
      "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP "
      "TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH POLL PWR SYS");
  return signal > 0 && signal <= std::ssize(names) ? names[static_cast<size_t>(signal - 1)] : "";
}

int ProcessResult::signal() const {
  return WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
}

int ProcessResult::exit_code() const {
  return signal() != 0 ? 128 + signal() : WEXITSTATUS(wait_status);
}

std::string ProcessResult::describe() const {
  if (timed_out) {
    return fmt::format("still running after {:.{}f} s", time.count(), time < Seconds(1) ? 1 : 0);
  }
  if (const std::string name = signal_name(signal()); !name.empty()) {
    return fmt::format("SIG{} ({})", name, strsignal(signal()));
  }
  return fmt::format("exit status {}", exit_code());
}

RunningCommand::RunningCommand(const Command& command) {
  throw_if_interrupted();
  tree_ = start_supervised(command);
}

std::pair<ProcessResult, bool> RunningCommand::wait(const Command& command, int descriptor) {
  const Clock::time_point start = Clock::now();
  Clock::time_point last_output = start;
  Collector collector(command);
  ProcessResult ran;
  pollfd watched[] = {{tree_->output(), POLLIN, 0},
                      {tree_->control(), POLLIN, 0},
                      {descriptor, POLLIN, 0},
                      {interrupt_descriptor(), POLLIN, 0}};
  auto& [output, control, awaited, interrupt] = watched;
  for (bool is_over = false; !is_over;) {
    const int wait = milliseconds_left(command, start);
    poll(watched, std::size(watched), wait);
    throw_if_interrupted();
    if (output.revents != 0) {
      output.fd = collector.read_from(tree_->output()) ? output.fd : -1;
      last_output = Clock::now();
    }
    is_over = control.revents != 0 || awaited.revents != 0;
    ran.timed_out = wait == 0 && !is_over;
    is_over = is_over || ran.timed_out;
  }
  protocol::CommandEnd ending{.wait_status = SIGKILL, .has_survivors = false};
  if (control.revents != 0) {
    TEMP_FAILURE_RETRY(recv(tree_->control(), &ending, sizeof ending, MSG_WAITALL));
  }
  ran.time = Clock::now() - start;
  ran.silence = Clock::now() - last_output;
  ran.wait_status = ending.wait_status;
  read_rest(tree_->output(), collector);
  collector.finish(ran);
  if (ran.timed_out && command.on_timeout) {
    command.on_timeout(tree_->supervisor());
  }
  if (ending.has_survivors) {
    ran.survivors = release();
  }
  return {std::move(ran), control.revents == 0 && awaited.revents != 0};
}

std::shared_ptr<Survivors> RunningCommand::release() {
  tree_->keep_draining();
  return std::move(tree_);
}

ProcessResult run(const Command& command) {
  return RunningCommand(command).wait(command).first;
}

std::string run_checked(const Command& command, std::string_view purpose) {
  ProcessResult ran = run(command);
  if (!ran.succeeded()) {
    throw Error("cannot {}: {} ended with {}\n{}", purpose, command.arguments[0], ran.describe(),
                last_lines(ran.output, 12));
  }
  return std::move(ran.output);
}

int run_attached(const Strings& arguments) {
  const Command command{arguments};
  std::fflush(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const pid_t child = spawn(command.arguments, command, actions, 0);
  ProcessResult ran;
  TEMP_FAILURE_RETRY(waitpid(child, &ran.wait_status, 0));
  return ran.exit_code();
}

void replace_process(const Command& command) {
  std::fflush(nullptr);
  std::signal(SIGPIPE, SIG_DFL);
  if (!command.folder.empty()) {
    fs::current_path(command.folder);
  }
  execvpe(command.arguments[0].c_str(), StringArray(command.arguments).get(),
          assignments(command.environment).get());
  throw Error("cannot start {}: {}", command.arguments[0], std::strerror(errno));
}

}  // namespace archmatrix
