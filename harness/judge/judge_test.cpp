#include <csignal>

#include "harness/judge/judge.h"
#include "harness/testing/fakes.h"

namespace archmatrix {
namespace {

using enum Verdict;

struct Row {
  const char* name;
  Evidence evidence;
  Verdict verdict;
  const char* status;
  const char* reason;  // a part of it
  const char* property = "COST";
};

RunRecord with(RunRecord record, void (*change)(RunRecord&)) {
  change(record);
  return record;
}

std::vector<Row> rows() {
  const BuildFailure failure{"a.c:1: error: no", "log"};
  const Strings crash{"start|1|target|/w/a", "crash|1|SIGBUS|1|0x1|1"};
  return {
      {"pass", {exited(0)}, kPassed, "pass", ""},
      {"failure", {exited(3)}, kFailed, "fail", "exit status 3"},
      {"expected failure", {exited(3)}, kPassed, "pass", "", "WILL_FAIL"},
      {"unexpected success", {exited(0)}, kFailed, "fail", "WILL_FAIL", "WILL_FAIL"},
      {"skip", {exited(0, "a.c:1: Skipped\nno huge pages\n")}, kSkipped, "skip", "no huge pages"},
      {"skip of a broken suite",
       {exited(1, "[  FAILED  ] S: SetUpTestSuite or TearDownTestSuite")},
       kSkipped,
       "fail",
       "SetUpTestSuite"},
      {"silent skip", {exited(77)}, kSkipped, "skip", "skipped itself"},
      {"missing text", {exited(0)}, kLacksPattern, "fail", "PASS_REGULAR"},
      {"forbidden text", {exited(0)}, kHasForbiddenPattern, "fail", "FAIL_REGULAR"},
      {"disabled", {}, kDisabled, "skip", "disables"},
      {"failed fixture", {}, kNotRun, "not-run", "fixture", "FIXTURES_REQUIRED"},
      {"missing file", {}, kNotRun, "not-run", "required file"},
      {"signal", {killed(SIGSEGV)}, kFailed, "crash", "SIGSEGV"},
      {"crash under a shell", {exited(135, "", crash)}, kFailed, "crash", "SIGBUS"},
      {"crash of a death test", {exited(1, "", crash)}, kFailed, "fail", "exit status 1"},
      {"crash under a driver",
       {.run = exited(0, "", crash), .driver_verdict = kFailed},
       kFailed,
       "crash",
       "SIGBUS"},
      {"failure under a driver",
       {.run = exited(0), .driver_verdict = kFailed},
       kFailed,
       "fail",
       "driver"},
      {"early exit", {exited(0, "", {"early|1|pool"})}, kPassed, "fail", "pool exited with 0"},
      {"script",
       {.run = exited(0), .is_host_only = true},
       kPassed,
       "pass",
       "none of the target's code"},
      {"one lone rank", {exited(0, "", {"rank|1|0", "world|1|1"})}, kPassed, "pass", ""},
      {"long output",
       {with(exited(0), [](RunRecord& run) { run.process.truncated = true; })},
       kPassed,
       "pass",
       ""},
      // Whatever the runner says, none of these passes.
      {"timeout", {timed_out()}, kPassed, "timeout", "still running"},
      {"unbuilt", {.build_failure = failure}, kPassed, "build-error", "a.c:1"},
      {"no program", {.lacks_program = true}, kPassed, "fail", "no program 'pool'"},
      {"unstartable",
       {exited(0, "", {"unstartable|1|/w/b|it is for ARM"})},
       kPassed,
       "error",
       "cannot run /w/b: it is for ARM"},
      {"executor's fault",
       {with(killed(SIGABRT), [](RunRecord& run) { run.fault = "lost"; })},
       kPassed,
       "error",
       "lost"},
      {"host's program",
       {.run = exited(0), .foreign_program = "/w/tool"},
       kPassed,
       "error",
       "host_tools = [\"tool\"]"},
      {"lone ranks",
       {exited(0, "", {"rank|1|0", "rank|2|1", "world|1|1", "world|2|1"})},
       kPassed,
       "error",
       "2 ranks"},
      {"long output to match",
       {with(exited(0), [](RunRecord& run) { run.process.truncated = true; })},
       kPassed,
       "error",
       "too long",
       "FAIL_REGULAR_EXPRESSION"}};
}

TEST(Judge, GivesEachKindOfRunItsStatus) {
  for (const Row& row : rows()) {
    const TestCase test{.name = "t", .command = {"pool"}, .properties = {{row.property, {}}}};
    const Result result = judge(test, row.evidence, row.verdict);
    EXPECT_EQ(info(result.status).name, row.status) << row.name;
    EXPECT_THAT(result.reason, testing::HasSubstr(row.reason)) << row.name;
  }
}

TEST(Judge, BlamesTheBuildForAProgramOrLibraryThatItDidNotMake) {
  const Build build{.tests = {},
                    .broken = {{"/w/tool", {"tool", ""}}, {"/w/libz.so", {"libz", ""}}}};
  const auto blamed = [&](const RunRecord& run) {
    return broken_product(build, run).value_or(BuildFailure{}).diagnostic;
  };
  EXPECT_EQ(blamed(exited(0, "", {"start|1|target|/w/tool"})), "tool");
  EXPECT_EQ(blamed(exited(127, "libz.so: cannot open")), "libz");
  EXPECT_EQ(blamed(exited(0, "libz.so: cannot open")), "");
  EXPECT_EQ(blamed(exited(1, "tool")), "");
}

TEST(Judge, BlamesValgrindAndNotTheBuild) {
  Evidence evidence{.run = exited(1), .foreign_program = "t"};
  EXPECT_TRUE(mentions(judge({"t"}, evidence, Verdict::kFailed).reason, "built for the host"));
  evidence.run.journal.starts.push_back({false, "/usr/bin/valgrind.bin", {}});
  EXPECT_TRUE(mentions(judge({"t"}, evidence, Verdict::kFailed).reason, "turn valgrind off"));
}

}  // namespace
}  // namespace archmatrix
