#include "harness/run/execution.h"

#include <csignal>

#include "harness/run/target_code.h"
#include "harness/support/error.h"
#include "harness/targets/compiler_wrappers.h"
#include "harness/trace/chronicle.h"
#include "runtime/protocol/variables.h"

namespace archmatrix {
namespace {

constexpr size_t kOutputLimit = 16 << 20;

std::optional<std::string> emulator_crash(const Execution& execution) {
  static const Pattern complaint(
      "^(qemu-[a-z0-9_-]+: .*(Assertion .* failed|QEMU internal|[Uu]nable to (allocate|reserve))|"
      "(Bail out! )?ERROR:([^ :]*qemu[^ :]*|[./]*(tcg|accel|linux-user))/|ERROR:.*:qemu_[a-z_]*:|"
      "qemu: ?(fatal|qemu_[a-z_]+:|handle_cpu_signal)).*");
  const std::optional<Strings> match = complaint.match(execution.completion.output);
  if (match && !execution.completion.succeeded()) {
    return match->front();
  }
  // The runtime, or failing that QEMU, announces every fatal signal of the test's own.
  const int signal = execution.completion.signal();
  const std::vector<Strings> started = execution.journal.records("start", 2);
  if ((signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS || signal == SIGILL) &&
      !started.empty() && started.front()[1] == "target" &&
      execution.journal.records("crash", 1).empty() &&
      !mentions(execution.completion.output, "uncaught target signal")) {
    return execution.completion.describe();
  }
  return std::nullopt;
}

// How many ranks of different numbers found themselves alone in MPI_COMM_WORLD.
size_t lone_ranks(const Journal& journal) {
  std::map<std::string, std::string> ranks;
  for (const Strings& record : journal.records("rank", 1)) {
    ranks[record[0]] = record[1];
  }
  std::set<std::string> lone;
  for (const Strings& record : journal.records("world", 1)) {
    if (record[1] == "1" && ranks.contains(record[0])) {
      lone.insert(ranks[record[0]]);
    }
  }
  return lone.size();
}

Result unbuilt(const BuildFailure& failure, Execution& execution) {
  execution.completion.output = failure.log;
  return {.status = Status::kBuildError, .reason = failure.diagnostic};
}

std::optional<Result> overrule(const TestCase& test, const BuiltProject& built,
                               Execution& execution) {
  const Completion& completion = execution.completion;
  for (const Strings& start : execution.journal.records("start", 2)) {
    if (const auto broken = built.build().broken.find(start[2]);
        broken != built.build().broken.end()) {
      return unbuilt(broken->second, execution);
    }
  }
  for (const auto& [product, failure] : built.build().broken) {
    if (!completion.succeeded() && mentions(product.filename().native(), ".so") &&
        mentions(completion.output, product.filename().native())) {
      return unbuilt(failure, execution);
    }
  }
  const auto error = [](const std::string& reason) {
    return Result{.status = Status::kError, .reason = reason};
  };
  if (const auto refused = execution.journal.records("unstartable", 2); !refused.empty()) {
    return error(fmt::format("cannot run {}: {}", refused[0][1], refused[0][2]));
  }
  if (built.workspace().toolchain.target.is_emulated()) {
    if (const std::optional<std::string> crash = emulator_crash(execution)) {
      return error("the emulator itself crashed: " + *crash);
    }
  }
  if (const std::optional<fs::path> program = foreign_program(execution.journal, built);
      program && test.hook == TestCase::Hook::kNone) {
    return error(fmt::format(
        "{0} was built for the host, not the target; have the build use $CC and $CXX, or plain cc "
        "and c++. If it is only a tool, put host_tools = [\"{0}\"] in archmatrix.toml",
        program->filename().string()));
  }
  if (const size_t ranks = lone_ranks(execution.journal); ranks > 1) {
    return error(
        fmt::format("its {} ranks each ran as a world of one: the launcher is not of the MPI that "
                    "the program was linked with",
                    ranks));
  }
  if (completion.timed_out) {
    return Result{.status = Status::kTimeout, .reason = completion.describe()};
  }
  if (completion.truncated && (test.properties.contains("FAIL_REGULAR_EXPRESSION") ||
                               test.properties.contains("PASS_REGULAR_EXPRESSION"))) {
    return error(
        fmt::format("the output is over {} MiB, too long to match against the test's "
                    "regular expression",
                    kOutputLimit >> 20));
  }
  return std::nullopt;
}

void apply_judge(const TestCase& test, Execution& execution) {
  switch (test.judge(execution.completion)) {
    case Verdict::kPass:
      execution.exit_code = 0;
      break;
    case Verdict::kSkip:
      execution.exit_code = kSkipCode;
      break;
    case Verdict::kFail:
      execution.exit_code = 1;
      break;
    case Verdict::kUnbuilt:
      execution.overruling = unbuilt(failure_in(execution.completion.output), execution);
      break;
  }
}

std::string skip_reason(const std::string& output) {
  static const Pattern googletest(": Skipped\n([^[].*)");
  const std::optional<Strings> match = googletest.match(output);
  const std::string reason = match ? (*match)[1] : last_lines(output, 1);
  return reason.empty() ? "the test skipped itself" : abridge(reason, 400);
}

// What a test wants said in the report even if it passes.
std::vector<Detail> notes_in(const std::string& output) {
  constexpr std::string_view kPrefix = "archmatrix note: ";
  constexpr size_t kMostNotes = 20;
  std::vector<Detail> notes;
  for (const std::string& line : mentions(output, kPrefix) ? lines(output) : Strings{}) {
    if (line.starts_with(kPrefix) && notes.size() < kMostNotes) {
      notes.push_back({"note", abridge(line.substr(kPrefix.size()), 400)});
    }
  }
  return notes;
}

// A shell, make or Meson between us and the test turns its fatal signal into an exit status.
// So does whatever launched a rank.
std::optional<std::string> wrapped_crash(const TestCase& test, const Execution& execution) {
  const Chronicle chronicle(execution.journal);
  if (const Process* rank = chronicle.first_failed_rank(); rank != nullptr && rank->crash) {
    return rank->crash->signal;
  }
  const std::vector<Strings> crashes = execution.journal.records("crash", 1);
  if (crashes.empty() || (!test.judge && execution.completion.exit_code() <= 128)) {
    return std::nullopt;
  }
  return crashes.back()[1];
}

}  // namespace

std::optional<fs::path> find_test_program(const TestCase& test, const Command& command) {
  if (test.command.empty()) {
    return std::nullopt;
  }
  const auto path = command.environment.find("PATH");
  std::optional<fs::path> nearby = find_program(command.folder / test.command[0]);
  if (nearby || mentions(test.command[0], "/") || path == command.environment.end()) {
    return nearby;
  }
  const std::optional<fs::path> found = find_program(test.command[0], path->second);
  return found ? found : find_program(test.command[0]);
}

Execution execute(const TestCase& test, const BuiltProject& built, Command command,
                  const fs::path& journal_file,
                  const std::function<Completion(const Command&)>& run_command) {
  Execution execution;
  const std::optional<fs::path> program = find_test_program(test, command);
  if (const std::optional<BuildFailure>& failure =
          test.unbuilt || program ? test.unbuilt : built.build().failure) {
    execution.overruling = unbuilt(*failure, execution);
    return execution;
  }
  if (!program) {
    execution.overruling = {.status = Status::kFail,
                            .reason = fmt::format("there is no program '{}' to run",
                                                  test.command.empty() ? "" : test.command[0])};
    return execution;
  }
  command.arguments.push_back(*program);
  command.arguments.insert(command.arguments.end(), test.command.begin() + 1, test.command.end());
  command.output_limit = kOutputLimit;
  command.environment[protocol::kJournalVariable] = journal_file;
  command.environment["PWD"] = command.folder;
  // The test already holds a core; a compiler that it starts must not wait for another.
  command.environment.erase(protocol::kCoreSocketVariable);
  try {
    execution.completion = run_command(command);
  } catch (...) {
    Journal(journal_file).remove_leftovers();
    throw;
  }
  execution.journal = Journal(journal_file);
  execution.exit_code = execution.completion.exit_code();
  execution.is_host_only = !ran_target_code(execution.journal, built.workspace().toolchain.target);
  if (test.judge && !execution.completion.timed_out) {
    apply_judge(test, execution);
  }
  if (!execution.overruling) {
    execution.overruling = overrule(test, built, execution);
  }
  return execution;
}

std::string log_of(const TestCase& test, const Execution& execution) {
  const std::string& output = execution.completion.output;
  if (!test.is_whole_suite &&
      !(execution.overruling && execution.overruling->status == Status::kBuildError)) {
    return output;
  }
  return with_default_flags(output);
}

Result conclude(const TestCase& test, const Execution& execution, const std::string& ctest_word) {
  const Completion& completion = execution.completion;
  if (execution.overruling) {
    return *execution.overruling;
  }
  const std::vector<Strings> early = execution.journal.records("early", 1);
  if (ctest_word.starts_with("Passed") && !early.empty()) {
    return {.status = Status::kFail,
            .reason = early[0][1] + " exited with 0 before GoogleTest had finished"};
  }
  if (ctest_word.starts_with("Passed")) {
    return {.status = Status::kPass,
            .reason = execution.is_host_only ? "it ran none of the target's code" : "",
            .details = notes_in(completion.output),
            .is_host_only = execution.is_host_only};
  }
  if (ctest_word.starts_with("Skipped")) {
    return {.status = Status::kSkip, .reason = skip_reason(completion.output)};
  }
  if (completion.signal() != 0) {
    return {.status = Status::kCrash, .reason = completion.describe()};
  }
  if (const std::optional<std::string> signal = wrapped_crash(test, execution)) {
    return {.status = Status::kCrash, .reason = *signal};
  }
  std::string reason = test.judge ? "its driver reports a failure" : completion.describe();
  if (mentions(ctest_word, "Required regular expression")) {
    reason = "the output lacks what PASS_REGULAR_EXPRESSION asks for";
  } else if (mentions(ctest_word, "Error regular expression")) {
    reason = "the output matches FAIL_REGULAR_EXPRESSION";
  } else if (completion.succeeded() && test.properties.contains("WILL_FAIL")) {
    reason = "it succeeded, and WILL_FAIL says that it should not";
  }
  return {.status = Status::kFail, .reason = reason};
}

Result unstarted(const TestCase& test, const std::string& ctest_word) {
  if (mentions(ctest_word, "Disabled")) {
    return {.status = Status::kSkip, .reason = "the project disables this test"};
  }
  if (!ctest_word.starts_with("Not Run")) {
    return {.status = Status::kError, .reason = "CTest could not start it: " + ctest_word};
  }
  if (test.properties.contains("FIXTURES_REQUIRED")) {
    return {.reason = "a test that sets up its fixture failed"};
  }
  return {.reason = "CTest did not start it: a required file or its folder is missing"};
}

}  // namespace archmatrix
