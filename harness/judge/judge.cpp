#include "harness/judge/judge.h"

namespace archmatrix {
namespace {

// How many ranks of different numbers found themselves alone in MPI_COMM_WORLD.
size_t lone_ranks(const Journal& journal) {
  std::set<int> lone;
  for (const Process& process : journal.processes) {
    if (process.rank && process.world_size == 1) {
      lone.insert(*process.rank);
    }
  }
  return lone.size();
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

// A shell, make, Meson or an MPI launcher turns the test's fatal signal into an exit status.
const Process* wrapped_crash(const Evidence& evidence) {
  const Journal& journal = evidence.run.journal;
  if (const Process* rank = journal.failed_rank(); rank != nullptr && rank->crash) {
    return rank;
  }
  return evidence.driver_verdict || evidence.run.process.exit_code() > 128 ? journal.last_crashed()
                                                                           : nullptr;
}

Result judge_pass(const Evidence& evidence) {
  if (const std::string& program = evidence.run.journal.early_exit; !program.empty()) {
    return {Status::kFail, program + " exited with 0 before GoogleTest had finished"};
  }
  return {.status = Status::kPass,
          .reason = evidence.is_host_only ? "it ran none of the target's code" : "",
          .details = notes_in(evidence.run.process.output),
          .is_host_only = evidence.is_host_only};
}

Result judge_skip(const ProcessResult& ran) {
  // GoogleTest skips the cases of a suite whose set-up failed, and CTest sees only the skip.
  if (!ran.succeeded() && mentions(ran.output, ": SetUpTestSuite or TearDownTestSuite")) {
    return {Status::kFail, "its suite's SetUpTestSuite or TearDownTestSuite failed"};
  }
  return {Status::kSkip, skip_reason(ran.output)};
}

Result judge_failure(const TestCase& test, const Evidence& evidence, Verdict verdict) {
  const ProcessResult& ran = evidence.run.process;
  if (ran.signal() != 0) {
    return {Status::kCrash, ran.describe()};
  }
  if (const Process* process = wrapped_crash(evidence); process != nullptr && process->crash) {
    return {Status::kCrash, process->crash->signal};
  }
  if (verdict == Verdict::kLacksPattern) {
    return {Status::kFail, "the output lacks what PASS_REGULAR_EXPRESSION asks for"};
  }
  if (verdict == Verdict::kHasForbiddenPattern) {
    return {Status::kFail, "the output matches FAIL_REGULAR_EXPRESSION"};
  }
  if (ran.succeeded() && test.properties.contains("WILL_FAIL")) {
    return {Status::kFail, "it succeeded, and WILL_FAIL says that it should not"};
  }
  return {Status::kFail, evidence.driver_verdict ? "its driver reports a failure" : ran.describe()};
}

}  // namespace

int Evidence::exit_code() const {
  if (!driver_verdict) {
    return run.process.exit_code();
  }
  return driver_verdict == Verdict::kPassed    ? 0
         : driver_verdict == Verdict::kSkipped ? kSkipCode
                                               : 1;
}

std::optional<Result> overrule(const TestCase& test, const Evidence& evidence) {
  const RunRecord& run = evidence.run;
  if (evidence.build_failure) {
    return Result{Status::kBuildError, evidence.build_failure->diagnostic};
  }
  if (evidence.lacks_program) {
    return Result{Status::kFail, fmt::format("there is no program '{}' to run",
                                             test.command.empty() ? "" : test.command[0])};
  }
  if (!run.journal.unstartable.empty()) {
    return Result{Status::kError, "cannot run " + run.journal.unstartable};
  }
  if (!run.fault.empty()) {
    return Result{Status::kError, run.fault};
  }
  const bool uses_valgrind = std::any_of(
      run.journal.starts.begin(), run.journal.starts.end(), [](const StartedCode& start) {
        return start.file.filename().native().starts_with("valgrind");
      });
  if (evidence.foreign_program && uses_valgrind) {
    return Result{Status::kError, fmt::format("{} ran under the host's valgrind, and so not as the "
                                              "target's; turn valgrind off in the project",
                                              evidence.foreign_program->filename().string())};
  }
  if (evidence.foreign_program && test.hook == TestCase::Hook::kNone) {
    return Result{
        Status::kError,
        fmt::format("{0} was built for the host, not the target; have the build use $CC and $CXX, "
                    "or plain cc "
                    "and c++. If it is only a tool, put host_tools = [\"{0}\"] in archmatrix.toml",
                    evidence.foreign_program->filename().string())};
  }
  if (const size_t ranks = lone_ranks(run.journal); ranks > 1) {
    return Result{
        Status::kError,
        fmt::format("its {} ranks each ran as a world of one: the launcher is not of the MPI that "
                    "the program was linked with",
                    ranks)};
  }
  if (run.process.timed_out) {
    return Result{Status::kTimeout, run.process.describe()};
  }
  if (run.process.truncated && (test.properties.contains("FAIL_REGULAR_EXPRESSION") ||
                                test.properties.contains("PASS_REGULAR_EXPRESSION"))) {
    return Result{Status::kError,
                  fmt::format("the output is over {} MiB, too long to match against the test's "
                              "regular expression",
                              kTestOutputLimit >> 20)};
  }
  return std::nullopt;
}

Result judge(const TestCase& test, const Evidence& evidence, Verdict verdict) {
  if (std::optional<Result> overruled = overrule(test, evidence)) {
    return std::move(*overruled);
  }
  switch (verdict) {
    case Verdict::kPassed:
      return judge_pass(evidence);
    case Verdict::kSkipped:
      return judge_skip(evidence.run.process);
    case Verdict::kDisabled:
      return {Status::kSkip, "the project disables this test"};
    case Verdict::kNotRun:
      return {Status::kNotRun,
              test.properties.contains("FIXTURES_REQUIRED")
                  ? "a test that sets up its fixture failed"
                  : "CTest did not start it: a required file or its folder is missing"};
    case Verdict::kUnstartable:
      return {Status::kError, "CTest could not start it"};
    default:
      return judge_failure(test, evidence, verdict);
  }
}

std::optional<BuildFailure> broken_product(const Build& build, const RunRecord& run) {
  for (const StartedCode& start : run.journal.starts) {
    if (const auto broken = build.broken.find(start.file); broken != build.broken.end()) {
      return broken->second;
    }
  }
  for (const auto& [product, failure] : build.broken) {
    const std::string name = product.filename();
    if (!run.process.succeeded() && mentions(name, ".so") && mentions(run.process.output, name)) {
      return failure;
    }
  }
  return std::nullopt;
}

}  // namespace archmatrix
