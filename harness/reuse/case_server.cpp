#include "harness/reuse/case_server.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "harness/reuse/start_guard.h"
#include "harness/support/error.h"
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
  return argument.starts_with(kFilterOption);
}

// Signals have other numbers on other architectures, so they come by name.
int wait_status_from(const std::string& reply) {
  if (std::isdigit(static_cast<unsigned char>(reply[0])) != 0) {
    return W_EXITCODE(std::stoi(reply), 0);
  }
  for (int signal = 1; signal < NSIG; ++signal) {
    if (const char* name = sigabbrev_np(signal); name != nullptr && reply == name) {
      return signal;
    }
  }
  return SIGKILL;
}

}  // namespace

CaseServer::CaseServer(Command command, const fs::path& emulator, const fs::path& name,
                       WorkspaceRecord& record, const TraceSetting& setting)
    : table_(record.table),
      watch_(name.native() + ".watch", record.table, record.store, setting),
      requests_(make_fifo(name.native() + ".requests")),
      replies_(make_fifo(name.native() + ".replies")) {
  // Should the program go on to main() unserved, it must run no case.
  std::replace_if(command.arguments.begin(), command.arguments.end(), is_filter,
                  std::string(kFilterOption) + "-*");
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
  for (const char* suffix : {"", ".requests", ".replies"}) {
    fs::remove(name.native() + suffix);
  }
}

WatchedRun CaseServer::run_case(const Command& command) {
  const std::string& filter =
      *std::find_if(command.arguments.begin(), command.arguments.end(), is_filter);
  write_all(requests_.get(),
            command.environment.at(protocol::kJournalVariable) + '\0' + filter + '\0');
  is_ready_ = false;
  auto [completion, has_replied] = process_->wait(command, replies_.get());
  Trace trace = std::move(watch_.take().front());
  trace.inputs.insert(start_.inputs.begin(), start_.inputs.end());
  if (std::string reply; has_replied && read_some(replies_.get(), reply)) {
    completion.wait_status = wait_status_from(reply);
    // One fork is the server's. What the case left running would share the next one's output.
    is_ready_ = trace.forks <= 1;
    if (!is_ready_) {
      completion.survivors = process_->release();
    }
  }
  if (!is_ready_) {
    process_.reset();
  }
  return {std::move(completion), step_of(trace, table_), true, watch_.was_disturbed()};
}

}  // namespace archmatrix
