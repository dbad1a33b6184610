#include "harness/execute/local_executor.h"

#include <csignal>

#include "harness/execute/hang_dump.h"
#include "harness/execute/ipc_objects.h"
#include "harness/watch/watch.h"
#include "runtime/protocol/variables.h"

namespace archmatrix {
namespace {

// Destroyed from the bottom up: a process needs its watcher, and may still use its segments.
struct Leftovers {
  IpcObjects objects;
  std::shared_ptr<void> watcher;
  std::shared_ptr<Survivors> processes;
};

Journal take_journal(const fs::path& file) {
  Journal journal = parse_journal(read_file_or_empty(file));
  journal.path = file;
  fs::remove(file);
  return journal;
}

std::optional<std::string> emulator_crash(const ProcessResult& ran, const Journal& journal) {
  static const Pattern complaint(
      "^(qemu-[a-z0-9_-]+: .*(Assertion .* failed|QEMU internal|[Uu]nable to (allocate|reserve))|"
      "(Bail out! )?ERROR:([^ :]*qemu[^ :]*|[./]*(tcg|accel|linux-user))/|ERROR:.*:qemu_[a-z_]*:|"
      "qemu: ?(fatal|qemu_[a-z_]+:|handle_cpu_signal)).*");
  if (const std::optional<Strings> match = complaint.match(ran.output)) {
    return match->front();
  }
  // The runtime, or failing that QEMU, announces every fatal signal of the test's own.
  const int signal = ran.signal();
  if ((signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS || signal == SIGILL) &&
      !journal.starts.empty() && journal.starts.front().is_targets &&
      journal.last_crashed() == nullptr && !mentions(ran.output, "uncaught target signal")) {
    return ran.describe();
  }
  return std::nullopt;
}

// valgrind loads a program itself, with no exec that the runtime could send to QEMU.
bool was_left_to_valgrind(const Journal& journal) {
  const auto last = std::find_if(
      journal.starts.rbegin(), journal.starts.rend(),
      [](const StartedCode& start) { return start.is_targets || start.file.stem() == "valgrind"; });
  return last != journal.starts.rend() && !last->is_targets;
}

}  // namespace

RunRecord LocalExecutor::run(const TestCommand& command) {
  return run_with(command, [&](const Command& whole) {
    return setup_.watch && command.may_watch ? start_watched(whole)
                                             : RunRecord{archmatrix::run(whole)};
  });
}

RunRecord LocalExecutor::run_with(const TestCommand& command, const Starter& start) {
  const fs::path journal = setup_.scratch.new_path();
  Command whole{.arguments = setup_.toolchain.launch(command.arguments, !command.is_privileged),
                .folder = command.folder,
                .environment = command.environment,
                .timeout = command.timeout,
                .output_limit = kTestOutputLimit};
  if (command.is_explained) {
    whole.on_timeout = [&](pid_t supervisor) { dump_threads(supervisor, journal); };
  }
  whole.environment[protocol::kJournalVariable] = journal;
  whole.environment["PWD"] = command.folder;
  // The test already holds a core; a compiler that it starts must not wait for another.
  whole.environment.erase(protocol::kCoreSocketVariable);
  RunRecord record;
  try {
    record = start(std::move(whole));
  } catch (...) {
    const IpcObjects to_remove(take_journal(journal).created);
    throw;
  }
  record.journal = take_journal(journal);
  if (IpcObjects objects(record.journal.created); !objects.empty() || record.process.survivors) {
    record.leftovers = std::make_shared<Leftovers>(Leftovers{
        std::move(objects), std::move(record.leftovers), std::move(record.process.survivors)});
  }
  if (setup_.toolchain.target.executor.is_emulated()) {
    record.fault = emulation_fault(record.process, record.journal);
  }
  return record;
}

RunRecord LocalExecutor::start_watched(Command command) {
  const auto& [known, setting] = setup_.watch.value();
  const auto watch =
      std::make_shared<Watch>(setup_.scratch.new_path(), known.table, known.store, setting);
  command.arguments = watch->watching(command.arguments);
  RunRecord record{archmatrix::run(command)};
  record.was_disturbed = watch->was_disturbed();
  if (record.process.survivors) {
    record.leftovers = watch;
  } else if (watch->is_listening()) {
    record.files = step_of(watch->take().front(), known.table);
  }
  return record;
}

std::string emulation_fault(const ProcessResult& ran, const Journal& journal) {
  if (ran.succeeded()) {
    return "";
  }
  if (const std::optional<std::string> crash = emulator_crash(ran, journal)) {
    return "the emulator itself crashed: " + *crash;
  }
  return was_left_to_valgrind(journal) ? "it runs its program under this machine's valgrind, which "
                                         "cannot load the target's code"
                                       : "";
}

}  // namespace archmatrix
