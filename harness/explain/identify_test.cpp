#include "harness/explain/identify.h"

#include <gmock/gmock.h>

#include "harness/matrix/identity.h"

namespace archmatrix {
namespace {

struct Failure {
  std::string output;
  std::string source = {};
  std::vector<CrashSite> crashes = {};
  std::string reason = "exit status 1";
  Strings programs = {};
};

Result identified(const Failure& failure) {
  const TemporaryFolder folder;
  write_file(folder.path() / "t.c", failure.source);
  SourceLines sources([&] { return std::vector{folder.path() / "t.c"}; });
  Result result{Status::kFail, failure.reason};
  result.identity =
      identify_failure(result, failure.output, {failure.crashes, failure.programs}, sources);
  return result;
}

bool is_new(const Failure& before, const Failure& now) {
  return !new_marks(identified(before).identity, identified(now)).empty();
}

TEST(Identity, AddressesTimesAndMovedLinesAreNotNew) {
  const std::pair<Failure, Failure> table[] = {
      {{"t: t.c:1: main: Assertion `a == b' failed.\n",
        "assert(a == b);",
        {{"SIGABRT", "main t.c:1"}}},
       {"t: t.c:3: main: Assertion `a == b' failed.\n",
        "\n\nassert(a == b); f();",
        {{"SIGABRT", "main t.c:3"}}}},
      {{"src/t.c:1: FAIL got 17\n", "CHECK(a==b);"},
       {"t.c:2: FAIL got 99\n", "// why\n  CHECK(a == b); // now"}},
      {{"", "*p = 1;", {{"SIGSEGV", "f t.c:1", false, true}}},
       {"", "\n*p = 1;", {{"SIGBUS", "g t.c:2", false, true}}}},
      {{"", "a();\nb();", {{"SIGSEGV", "f t.c:1", true, true}}},
       {"", "a();\nb();", {{"SIGSEGV", "f t.c:2", true, true}}}},
      {{"Mon Jan 4 10:11:12 [pid 811] failed at 0x7ffc10 after 1.5 s in /tmp/abCdEf: 0a ff\n"},
       {"Tue Feb 15 23:01:02 [pid 90211] failed at 0x55aa0000 after 12ms in /tmp/xYz012: 1b c0 "
        "de\n"}},
      {{"Test 2 (b): FAILED\n1 of 2 tests failed\n"},
       {"Test 3 (b): FAILED\n1 of 3 tests failed\n"}},
      {{"FAIL a\npassed: 4, failed: 2\n"}, {"FAIL a\nerror: bad input\npassed: 9, failed: 1\n"}},
      {{"", "*p = 1;\nold(2);", {{"SIGSEGV", "old t.c:1", false, true, "main t.c:2"}}},
       {"", "*p = 1;\nrenamed(2);", {{"SIGSEGV", "renamed t.c:1", false, true, "main t.c:2"}}}},
      {{"FAIL a\nFAIL b\n2 tests failed\n"}, {"FAIL a\n1 test failed\n"}},
      {{"FAIL a\n"},
       {"t.c:1:1: warning: assertion is always true\nopen fails cleanly ... ok\nnew log line\nFAIL "
        "a\n"}},
      {{"make: *** [Makefile:2: check] Error 1\n"}, {"make: *** [Makefile:9: check] Error 1\n"}}};
  for (const auto& [before, now] : table) {
    EXPECT_FALSE(is_new(before, now)) << now.output << now.source;
  }
}

TEST(Identity, AnotherAssertionCrashOrMessageIsNew) {
  const std::string twice = "rc = a();\nassert(rc == 0);\nrc = b();\nassert(rc == 0);\n";
  const std::pair<Failure, Failure> table[] = {
      {{"t: t.c:4: main: Assertion `rc == 0' failed.\n", twice},
       {"t: t.c:2: main: Assertion `rc == 0' failed.\n", twice}},
      {{"t.c:1: check failed\n", twice}, {"t.c:1: check failed\nt.c:3: check failed\n", twice}},
      {{"FAIL a\n"}, {"FAIL a\n", twice, {{"SIGSEGV", "f t.c:1"}}}},
      {{"", twice, {{"SIGSEGV", "f t.c:1", false, true}}},
       {"", twice, {{"SIGSEGV", "f t.c:3", false, true}}}},
      {{"[FAIL] posix/a\n"}, {"[FAIL] posix/a\n[FAIL] posix/b\n"}},
      {{"test 3 failed\n"}, {"test 3 failed\ntest 4 failed\n"}},
      {{"a: failure\n"}, {"a: failure\nb: error (exit status 1)\n"}},
      {{"4 passed, 1 failed\n"}, {"3 passed, 2 failed\n"}},
      {{"1 failures; 0 errors.\n"}, {"1 failures; 1 errors.\n"}},
      {{"@@ -1 +1 @@\n-a\n+x\n"}, {"@@ -1 +1 @@\n-a\n+x\n@@ -5 +5 @@\n-name\n+\n"}},
      {{"3c3\n< x\n---\n> y\n"}, {"3c3\n< x\n---\n> z\n"}},
      {{"", "", {}, "exit status 2", {"b"}}, {"", "", {}, "exit status 2", {"a"}}},
      {{"t.c:1: failed: sign\n", twice}, {"t.c:1: failed: sign\nt.c:1: failed: load\n", twice}},
      {{"Assertion `x' failed.", twice, {{"SIGABRT", "eq t.c:2", false, true, "main t.c:3"}}},
       {"Assertion `x' failed.", twice, {{"SIGABRT", "eq t.c:2", false, true, "main t.c:1"}}}},
      {{"numbers FAILED\nfloat mismatch\n"}, {"numbers FAILED\ndouble mismatch\n"}},
      {{"crc32 failed\n"}, {"crc32 failed\ncrc64 failed\n"}},
      {{"checksum mismatch\n"}, {"bad header\n"}},
      {{""}, {"", "", {}, "exit status 2"}},
      {{"make: *** [Makefile:2: a] Error 1\n"},
       {"make: *** [Makefile:2: a] Error 1\nmake: *** [Makefile:4: b] Error 1\n"}}};
  for (const auto& [before, now] : table) {
    EXPECT_TRUE(is_new(before, now)) << now.output << now.source;
  }
}

TEST(Identity, ASecondBuildErrorIsNewAndAMovedOneIsNot) {
  const auto marks = [](const std::string& log) {
    return Result{.identity = identify_build_failure({"/w/source", "/p", "/p"}, {"", log})};
  };
  const Strings old = marks("/w/source/a.c:3:1: error: 'x' undeclared\n").identity;
  EXPECT_THAT(new_marks(old, marks("a.c:9:4: error: 'x' undeclared\n")), testing::IsEmpty());
  EXPECT_THAT(
      new_marks(
          old,
          marks(
              "a.c:9:4: error: 'x' undeclared\nld: a.c:(.text+0x4): undefined reference to `f'\n")),
      testing::ElementsAre("build undefined reference to `f'"));
}

TEST(Identity, MessagesThatVaryStopCountingAndSitesDoNot) {
  Strings identity = identified({"failed on alpha\n"}).identity;
  widen_identity(identity, identified({"failed on beta\n"}).identity);
  EXPECT_THAT(new_marks(identity, identified({"failed on gamma\n"})), testing::IsEmpty());
  EXPECT_THAT(new_marks(identity, identified({"t.c:1: failed\n", "f();"})),
              testing::ElementsAre("assertion f();"));
}

TEST(Identity, ACaseIsNewUnlessOnlyItsValueOrNumberChanged) {
  const auto failing = [](const std::string& name, const std::string& passing) {
    return Result{.identity = {"case " + name},
                  .cases = {{name, Status::kFail}, {passing, Status::kPass}}};
  };
  EXPECT_THAT(new_marks({"case child 411"}, failing("child 902", "other")), testing::IsEmpty());
  EXPECT_THAT(new_marks({"case 2 of 9"}, failing("3 of 10", "2 of 10")), testing::IsEmpty());
  EXPECT_THAT(new_marks({"case size 4096"}, failing("size 8192", "size 4096")), testing::SizeIs(1));
}

}  // namespace
}  // namespace archmatrix
