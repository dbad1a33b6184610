#include "harness/execute/case_server.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "harness/execute/start_guard.h"
#include "harness/support/error.h"
#include "runtime/protocol/journal.h"
#include "runtime/protocol/variables.h"

namespace archmatrix {
namespace {

Descriptor make_fifo(const std::string& path) {
  mkfifo(path.c_str(), 0600);
  Descriptor fifo(open(path.c_str(), O_RDWR | O_CLOEXEC));
  if (!fifo) {
    throw Error("cannot create {}: {}", path, std::strerror(errno));
  }
  return fifo;
}

bool is_filter(const std::string& argument) {
  return argument.starts_with(protocol::kFilterOption);
}

// Signals have other numbers on other architectures, so they come by name.
int wait_status_from(const std::string& reply) {
  if (std::isdigit(static_cast<unsigned char>(reply[0])) != 0) {
    return W_EXITCODE(std::stoi(reply), 0);
  }
  for (int signal = 1; signal < NSIG; ++signal) {
    if (reply == signal_name(signal)) {
      return signal;
    }
  }
  return SIGKILL;
}

}  // namespace

CaseServer::CaseServer(Command command, const fs::path& emulator, const fs::path& name,
                       const WatchSetup& watch)
    : table_(watch.record.table),
      watch_(name.native() + ".watch", watch.record.table, watch.record.store, watch.setting),
      requests_(make_fifo(name.native() + protocol::kRequestsSuffix)),
      replies_(make_fifo(name.native() + protocol::kRepliesSuffix)) {
  // Should the program go on to main() unserved, it must run no case.
  std::replace_if(command.arguments.begin(), command.arguments.end(), is_filter,
                  fmt::format("{}-*", protocol::kFilterOption));
  command.arguments = watch_.watching(command.arguments);
  command.environment[protocol::kJournalVariable] = name;
  command.on_timeout = {};
  const auto guard = std::make_shared<StartGuard>(emulator, name);
  watch_.set_guard([guard](const SystemCall& call) { return guard->allows(call); });
  const auto [start, has_replied] = process_.emplace(command).wait(command, replies_.get());
  std::string reply;
  is_ready_ = has_replied && read_some(replies_.get(), reply) && start.output.empty() &&
              watch_.is_listening() && !guard->has_refused();
  if (is_ready_) {
    watch_.set_guard({});
    start_ = step_of(watch_.take().front(), table_);
  }
  for (const char* suffix : {"", protocol::kRequestsSuffix, protocol::kRepliesSuffix}) {
    fs::remove(name.native() + suffix);
  }
}

RunRecord CaseServer::run_case(const Command& command) {
  const std::string& filter =
      *std::find_if(command.arguments.begin(), command.arguments.end(), is_filter);
  write_all(requests_.get(),
            command.environment.at(protocol::kJournalVariable) + '\0' + filter + '\0');
  is_ready_ = false;
  auto [ran, has_replied] = process_->wait(command, replies_.get());
  Trace trace = std::move(watch_.take().front());
  trace.inputs.insert(start_.inputs.begin(), start_.inputs.end());
  if (std::string reply; has_replied && read_some(replies_.get(), reply)) {
    ran.wait_status = wait_status_from(reply);
    // One fork is the server's. What the case left running would share the next one's output.
    is_ready_ = trace.forks <= 1;
    if (!is_ready_) {
      ran.survivors = process_->release();
    }
  }
  if (!is_ready_) {
    process_.reset();
  }
  return {.process = std::move(ran),
          .files = step_of(trace, table_),
          .was_disturbed = watch_.was_disturbed()};
}

}  // namespace archmatrix
