#include "harness/reuse/shortcuts.h"

#include "harness/run/ctest_file.h"
#include "harness/run/journal.h"
#include "harness/support/error.h"
#include "runtime/protocol/variables.h"

namespace archmatrix {
namespace {

constexpr size_t kFewestCasesToServe = 3;
constexpr size_t kLongestOutputToKeep = 64 << 10;

void add_properties(const TestCase& test, Strings& parts) {
  for (const auto& [name, values] : test.properties) {
    append(parts, {name, digest(values)});
  }
}

// Equal for cases that one server can serve; empty for a test that is not a GoogleTest case.
std::string served_program_of(const TestCase& test) {
  Strings parts = test.command;
  const auto filters =
      std::erase_if(parts, [](const std::string& word) { return word.starts_with(kFilterOption); });
  if (filters != 1 || test.judge || test.programs.size() != 1 ||
      !parts.front().ends_with(test.programs.front())) {
    return "";
  }
  parts.push_back(test.folder);
  add_properties(test, parts);
  return digest(parts);
}

// CTest looks at these for itself, and a fixture or a hook is run for what it does.
bool involves_others(const TestCase& test) {
  return uses_fixture(test) || test.properties.contains("REQUIRED_FILES") ||
         test.hook != TestCase::Hook::kNone;
}

}  // namespace

Shortcuts::Shortcuts(Session& session, const BuiltProject& built, const fs::path& temporary,
                     std::string circumstances)
    : session_(session),
      tests_(built.build().tests),
      record_(built.record()),
      setting_{{temporary.parent_path(), built.workspace().folder / kWorkspaceScratch}, temporary},
      circumstances_(digest({std::move(circumstances), inherited_state()})) {
  if (const fs::path& emulator = built.workspace().toolchain.tools.emulator; !emulator.empty()) {
    emulator_ = fs::canonical(emulator);
  }
}

std::string Shortcuts::circumstances_of(const TestCase& test) const {
  // The test is already in its folder when the watcher starts.
  std::error_code absent;
  const fs::path folder = fs::canonical(test.folder, absent);
  Strings parts{circumstances_,       digest(test.command),
                test.folder,          folder,
                file_version(folder), std::to_string(test.timeout.value_or(Seconds(0)).count())};
  add_properties(test, parts);
  return digest(parts);
}

const Pass* Shortcuts::unreached_pass(size_t index, const Changes& reach) {
  const TestCase& test = tests_[index];
  const auto pass = record_.passes.find(test.name);
  const auto is_unreached = [&](InputId id) {
    const auto [known, is_new] = holds_.try_emplace(id);
    if (is_new) {
      known->second = !reach.affects(record_.table[id]) && record_.table.holds(id);
    }
    return known->second;
  };
  if (test.unbuilt || pass == record_.passes.end() ||
      pass->second.circumstances != circumstances_of(test) ||
      !std::all_of(pass->second.inputs.begin(), pass->second.inputs.end(), is_unreached)) {
    return nullptr;
  }
  left_out_.push_back(index);
  return &pass->second;
}

void Shortcuts::expect(size_t index) {
  record_.passes.erase(tests_[index].name);
  ++programs_[served_program_of(tests_[index])].cases_left;
}

std::unique_ptr<CaseServer> Shortcuts::server_for(const TestCase& test, const Command& command) {
  const std::string name = served_program_of(test);
  std::unique_lock lock(mutex_);
  Program& program = programs_[name];
  const size_t cases_left = program.cases_left > 0 ? program.cases_left-- : 0;
  if (!program.idle.empty()) {
    std::unique_ptr<CaseServer> server = std::move(program.idle.back());
    program.idle.pop_back();
    return server;
  }
  // A native program starts as fast as it forks.
  if (name.empty() || program.is_unservable || cases_left < kFewestCasesToServe ||
      emulator_.empty()) {
    return nullptr;
  }
  lock.unlock();
  auto server =
      std::make_unique<CaseServer>(command, emulator_, session_.scratch_path(), record_, setting_);
  lock.lock();
  program.is_unservable = !server->is_ready();
  return program.is_unservable ? nullptr : std::move(server);
}

WatchedRun Shortcuts::run_watched(const TestCase& test, const Command& command) {
  if (std::unique_ptr<CaseServer> server = server_for(test, command)) {
    WatchedRun served = server->run_case(command);
    const std::lock_guard lock(mutex_);
    Program& program = programs_[served_program_of(test)];
    if (served.completion.survivors) {
      lingering_.emplace_back(std::move(server));
    } else if (server->is_ready() && program.cases_left > 0) {
      program.idle.push_back(std::move(server));
    }
    return served;
  }
  const auto watch =
      std::make_shared<Watch>(session_.scratch_path(), record_.table, record_.store, setting_);
  Command watched = command;
  watched.arguments = watch->watching(command.arguments);
  WatchedRun alone{archmatrix::run(watched), step_of(watch->take().front(), record_.table),
                   watch->is_listening(), watch->was_disturbed()};
  if (alone.completion.survivors) {
    alone.step.doubt = "it leaves a process running";
    alone.was_watched = false;
    const std::lock_guard lock(mutex_);
    lingering_.push_back(watch);
  }
  return alone;
}

Completion Shortcuts::run(size_t index, const Command& command) {
  auto [completion, step, was_watched, was_disturbed] = run_watched(tests_[index], command);
  // Such a failure may be the watcher's doing: a call that waited for it gave EINTR.
  const fs::path journal = command.environment.at(protocol::kJournalVariable);
  if (!completion.succeeded() && !completion.timed_out && was_disturbed &&
      mentions(read_file_or_empty(journal), "\ninterruptible\t")) {
    Journal(journal).remove_leftovers();
    completion = archmatrix::run(command);
    step.doubt = "it was rerun unwatched";
    was_watched = false;
  }
  Changes written;
  written.add_outputs(step);
  const std::lock_guard lock(mutex_);
  written_.add_outputs(step);
  has_unknown_writes_ = has_unknown_writes_ || !was_watched;
  // A program that read one of these as it started must start again.
  for (auto& [name, program] : programs_) {
    std::erase_if(program.idle, [&](const std::unique_ptr<CaseServer>& server) {
      return written.reach(server->start(), record_.table);
    });
  }
  steps_[index] = std::move(step);
  return std::move(completion);
}

void Shortcuts::note_verdict(size_t index, bool passed, const Completion& completion) {
  const std::lock_guard lock(mutex_);
  auto step = steps_.extract(index);
  const TestCase& test = tests_[index];
  // A test that leaves a file behind is needed for that, too.
  if (step && passed && !involves_others(test) &&
      completion.output.size() <= kLongestOutputToKeep && step.mapped().doubt.empty() &&
      step.mapped().outputs.empty()) {
    record_.passes[test.name] = {circumstances_of(test), completion.time.count(), completion.output,
                                 std::move(step.mapped().inputs)};
  }
}

bool Shortcuts::finish() {
  programs_.clear();
  return std::none_of(left_out_.begin(), left_out_.end(), [&](size_t index) {
    return has_unknown_writes_ ||
           written_.reach({record_.passes.at(tests_[index].name).inputs}, record_.table);
  });
}

}  // namespace archmatrix
