#include "harness/execute/forking_executor.h"

#include "runtime/protocol/journal.h"

namespace archmatrix {
namespace {

constexpr size_t kFewestCasesToServe = 3;

// Equal for cases that one server can serve; empty for a test that is not a GoogleTest case.
std::string served_program_of(const TestCase& test) {
  Strings parts = test.command;
  const auto filters = std::erase_if(
      parts, [](const std::string& word) { return word.starts_with(protocol::kFilterOption); });
  if (filters != 1 || test.read_verdict || test.programs.size() != 1 ||
      !parts.front().ends_with(test.programs.front())) {
    return "";
  }
  append(parts, {test.folder, test.properties_digest()});
  return digest(parts);
}

}  // namespace

ForkingExecutor::ForkingExecutor(const ExecutorSetup& setup) : setup_(setup), local_(setup) {
  for (size_t index = 0; index < setup.plan->tests.size(); ++index) {
    if (setup.plan->tests[index].is_selected) {
      ++programs_[served_program_of(setup.plan->build.tests[index])].cases_left;
    }
  }
  programs_.erase("");
}

RunRecord ForkingExecutor::run(const TestCommand& command) {
  const auto served = programs_.find(served_program_of(command.test));
  RunRecord record = served == programs_.end() || !command.may_watch
                         ? local_.run(command)
                         : local_.run_with(command, [&](const Command& whole) {
                             return start_case(served->second, whole);
                           });
  Changes written;
  if (record.files) {
    written.add_outputs(*record.files);
  }
  // A program must start again if a file that it read as it started may have changed.
  const std::lock_guard lock(mutex_);
  for (auto& [name, program] : programs_) {
    std::erase_if(program.idle, [&](const std::unique_ptr<CaseServer>& server) {
      return !record.files || written.reach(server->start(), setup_.watch.value().record.table);
    });
  }
  return record;
}

std::unique_ptr<CaseServer> ForkingExecutor::server_for(Program& program, const Command& command) {
  std::unique_lock lock(mutex_);
  const size_t cases_left = program.cases_left > 0 ? program.cases_left-- : 0;
  if (!program.idle.empty()) {
    std::unique_ptr<CaseServer> server = std::move(program.idle.back());
    program.idle.pop_back();
    return server;
  }
  if (program.is_unservable || cases_left < kFewestCasesToServe) {
    return nullptr;
  }
  lock.unlock();
  auto server =
      std::make_unique<CaseServer>(command, fs::canonical(setup_.toolchain.tools.emulator),
                                   setup_.scratch.new_path(), setup_.watch.value());
  lock.lock();
  program.is_unservable = !server->is_ready();
  return program.is_unservable ? nullptr : std::move(server);
}

RunRecord ForkingExecutor::start_case(Program& program, const Command& command) {
  std::unique_ptr<CaseServer> server = server_for(program, command);
  if (!server) {
    return local_.start_watched(command);
  }
  RunRecord record = server->run_case(command);
  const std::lock_guard lock(mutex_);
  if (record.process.survivors) {
    record.leftovers = std::move(server);
  } else if (server->is_ready() && program.cases_left > 0) {
    program.idle.push_back(std::move(server));
  }
  return record;
}

}  // namespace archmatrix
