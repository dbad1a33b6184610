// What a change does beside a failure that was there before.
#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

class OldFailures : public Sandbox {
 protected:
  // Four TAP cases, with these statements before the second and the fourth.
  void write_cases(const std::string& second, const std::string& fourth) const {
    write("Makefile", "all: t\ncheck: t\n\t./t\n");
    write("t.c", R"(#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
static int count, failed, good = 1, *volatile null;
static void report(const char* name) {
  printf("%sok %d - %s\n", good ? "" : "not ", ++count, name);
  failed |= !good;
  good = 1;
}
int main(void) {
  puts("1..4");
  report("first");
  )" + second + ";\n  report(\"second\");\n  report(\"third\");\n  " +
                     fourth + ";\n  report(\"fourth\");\n  return failed;\n}\n");
  }

  Invocation check(Strings arguments = {"-t", "host", "--diagnose", "0"}) const {
    append(arguments, {"--base", "HEAD", "--timeout", "1"});
    return with_report("check", arguments);
  }

  int exit_code_after(const std::string& old, const std::string& added) const {
    write_cases("", old);
    commit("before");
    write_cases(added, old);
    return check().exit_code;
  }
};

TEST_F(OldFailures, AFailureOrAnEndThatComesFirstIsNew) {
  // The crash loses the buffer that holds "not ok".
  EXPECT_EQ(exit_code_after("*null = 1", "good = 0"), 1);
  EXPECT_EQ(exit_code_after("exit(1)", "exit(1)"), 1);
  EXPECT_EQ(exit_code_after("pause()", "pause()"), 1);
  EXPECT_EQ(exit_code_after("pause()", "usleep(1000)"), 0);
}

TEST_F(OldFailures, ADeathTestAndALoggedErrorAreNotNew) {
  EXPECT_EQ(exit_code_after("good = 0", "if (fork() == 0) abort(); else wait(0)"), 0);
  EXPECT_EQ(exit_code_after("good = 0", R"(printf("# t.c:%d: error: bad input\n", __LINE__))"), 0);
}

TEST_F(OldFailures, ABaselineKnowsHowFarATestCame) {
  write_cases("", "exit(1)");
  ASSERT_EQ(with_report("baseline", {"-t", "host"}).exit_code, 0);
  write_cases("exit(1)", "exit(1)");
  EXPECT_EQ(run({"-t", "host", "--diagnose", "0"}).exit_code, 1);
}

TEST_F(OldFailures, ExitingEarlyWithSuccessLosesCoverageAndMendsNoCase) {
  write_cases("", "good = 0");
  commit("before");
  write_cases("exit(0)", "good = 0");
  const Invocation result = check({"-t", "host", "--fail-on-lost-coverage"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(result.cell("make check::fourth", "host").change, "newly-skipped");
  EXPECT_THAT(read_file(result.reports / "summary.md"), HasSubstr(" with uncommitted changes."));
}

TEST_F(OldFailures, ACaseThatFailsOnOneTargetHasItsOwnCause) {
  write_cases("good = (char)-1 < 0", "good = 0");
  const Invocation result = run({"-t", "host,host-uchar"});
  EXPECT_EQ(result.cell("make check", "host-uchar").cause.value().kind, "char-sign")
      << result.output;
  EXPECT_EQ(result.cell("make check", "host").cause.value().kind, "everywhere");
}

TEST_F(OldFailures, ALineAboveAnAssertionThatOccursTwiceChangesNothing) {
  write("Makefile", "all: t\ncheck: t\n\t./t\n");
  write("t.c", R"(#include <assert.h>
int main(void) {
  int status = 0;
  assert(status == 0);
  status = 1;
  assert(status == 0);
})");
  commit("before");
  edit("t.c", "status = 1;", "status = 1;\n  status += 1;");
  EXPECT_EQ(check().exit_code, 0);
  edit("t.c", "int status = 0;", "int status = 0;\n  status -= 1;");
  EXPECT_EQ(check().exit_code, 1);
}

using SlowOldFailures = OldFailures;

TEST_F(SlowOldFailures, Catch2sSectionsCountAndItsAllowedFailuresDoNot) {
  write("Makefile", "all: t\ncheck: t\n\t./t\nCXXFLAGS = -O0\nt: t.o main.o\n\t$(CXX) -o t $^\n");
  write("main.cpp", "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n");
  write("t.cpp", R"(#include <catch2/catch.hpp>
TEST_CASE("old") {
  int size = 0;
  SECTION("small") { size = 1; }
  SECTION("large") { size = 900; }
  CHECK(size < 256);
}
)");
  commit("before");
  write("t.cpp",
        read_file(project / "t.cpp") + "TEST_CASE(\"risky\", \"[!mayfail]\") { CHECK(false); }\n");
  const Strings arguments{"--base", "HEAD", "-t", "host", "--diagnose", "0"};
  const Invocation allowed = with_report("check", arguments);
  EXPECT_EQ(allowed.exit_code, 0) << allowed.output;
  EXPECT_EQ(allowed.status("make check::risky", "host"), "xfail");
  edit("t.cpp", "size = 1", "size = 300");
  EXPECT_EQ(with_report("check", arguments).exit_code, 1);
}

}  // namespace
}  // namespace archmatrix
