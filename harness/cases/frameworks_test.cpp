// Each framework's sample, built and run.
#include <fmt/core.h>

#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

class Frameworks : public Sandbox, public testing::WithParamInterface<std::string> {
 protected:
  Frameworks() { use_sample("frameworks"); }

  Invocation on_host(const std::string& subcommand, Strings arguments = {}) const {
    append(arguments, {"-t", "host", "--diagnose", "0", "--", "-DFRAMEWORK=" + GetParam()});
    return with_report(subcommand, arguments);
  }

  static std::string row(const std::string& name) {
    return (GetParam() == "googletest" ? "suite::Sample." : "suite::") + name;
  }
};

TEST_P(Frameworks, ASecondFailureDoesNotHideBehindAFirst) {
  commit("first");
  edit("subject.h", "#pragma once", "#pragma once\n// Every line moves.\n");
  const Invocation harmless = on_host("check", {"--base", "HEAD"});
  EXPECT_EQ(harmless.exit_code, 0) << harmless.output;
  EXPECT_EQ(harmless.column("host"), (Cells{{"suite", "fail"},
                                            {row("first"), "pass"},
                                            {row("old"), "fail"},
                                            {row("second"), "pass"},
                                            {row("risky"), "pass"},
                                            {row("last"), "pass"}}));

  edit("subject.h", "kSecondFault = 0", "kSecondFault = 1");
  const Invocation harmful = on_host("check", {"--base", "HEAD"});
  EXPECT_EQ(harmful.exit_code, 1) << harmful.output;
  EXPECT_EQ(harmful.cell("suite", "host").change, "regressed");
  EXPECT_EQ(harmful.cell(row("second"), "host").change, "regressed");
  EXPECT_EQ(harmful.cell(row("old"), "host").change, "still-failing");

  if (contains({"googletest", "catch2", "doctest"}, GetParam())) {
    edit("subject.h", "kCrashes = 0", "kCrashes = 1");
    const Invocation crashed = on_host("run");
    EXPECT_EQ(crashed.status(row("first"), "host"), "pass");
    EXPECT_EQ(crashed.status(row("risky"), "host"), "crash");
    EXPECT_EQ(crashed.status(row("last"), "host"), "not-run");
  }
}

INSTANTIATE_TEST_SUITE_P(Quick, Frameworks,
                         testing::Values("tap", "googletest", "doctest", "cmocka", "unity",
                                         "junit"),
                         [](const auto& row) { return row.param; });
INSTANTIATE_TEST_SUITE_P(Slow, Frameworks, testing::Values("catch2"),
                         [](const auto& row) { return row.param; });

class CasesUnderMake : public Sandbox {};

TEST_F(CasesUnderMake, AFrameworksErrorIsNotTheCompilers) {
  use_sample("frameworks");
  shell("rm CMakeLists.txt");
  write("Makefile", "test: suite\nsuite:\n\t$(CC) cmocka_cases.c -lcmocka && ./a.out\n");
  edit("subject.h", "kCrashes = 0", "kCrashes = 1");
  EXPECT_EQ(run({"-t", "host", "--diagnose", "0"}).column("host"),
            (Cells{{"make test", "fail"},
                   {"make test::first", "pass"},
                   {"make test::old", "fail"},
                   {"make test::second", "pass"},
                   {"make test::risky", "crash"},
                   {"make test::last", "pass"}}));
}

TEST_F(CasesUnderMake, EndingEarlierOrInAnotherProgramIsNew) {
  write("Makefile", "check: t u\n\t./t\n\t./u\n");
  write("u.c", "int main(void) { return 1; }\n");
  const auto prints = [&](const std::string& text) {
    write("t.c",
          fmt::format("#include <stdio.h>\nint main(void) {{ printf(\"{}\"); return {}; }}\n", text,
                      text == "fine" ? 0 : 1));
  };
  const std::pair<std::string, std::string> table[] = {
      {"fine", "quiet"},
      {R"(1..3\nnot ok 1 a\nok 2 b\nok 3 c\n)", R"(1..3\nnot ok 1 a\nok 2 b\n)"},
      {R"(1..3\nnot ok 1 a\nok 2 b\n)", R"(1..3\nnot ok 1 a\n)"},
      {R"(1..1\n    not ok 1 x\nnot ok 1 a\n)",
       R"(1..1\n    not ok 1 x\n    not ok 2 y\nnot ok 1 a\n)"}};
  for (const auto& [before, now] : table) {
    prints(before);
    commit("before");
    prints(now);
    EXPECT_EQ(with_report("check", {"--base", "HEAD", "-t", "host", "--diagnose", "0"}).exit_code,
              1)
        << now;
  }
}

class TapDrivers : public Sandbox {
 protected:
  TapDrivers() {
    use_sample("frameworks");
    shell("rm CMakeLists.txt archmatrix.toml");
    edit("subject.h", "kCrashes = 0", "kCrashes = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__");
  }

  void expect_rows() const {
    const Invocation result = run({"-t", "host,mips", "--diagnose", "0"});
    EXPECT_EQ(result.column("host"), (Cells{{"suite", "fail"},
                                            {"suite::first", "pass"},
                                            {"suite::old", "fail"},
                                            {"suite::second", "pass"},
                                            {"suite::risky", "pass"},
                                            {"suite::last", "pass"}}))
        << result.output;
    EXPECT_EQ(result.status("suite::second", "mips"), "pass");
    EXPECT_EQ(result.status("suite::last", "mips"), "not-run");
  }
};

TEST_F(TapDrivers, Meson) {
  write("meson.build",
        "project('p', 'c')\ntest('suite', executable('suite', 'tap_cases.c'), protocol: 'tap')\n");
  expect_rows();
}

TEST_F(TapDrivers, Automake) {
  write(
      "configure.ac",
      "AC_INIT([p], [1])\nAC_CONFIG_AUX_DIR([aux])\nAM_INIT_AUTOMAKE([foreign no-dependencies])\n"
      "AC_REQUIRE_AUX_FILE([tap-driver.sh])\nAC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n");
  write("Makefile.am",
        "check_PROGRAMS = suite\nsuite_SOURCES = tap_cases.c\nTESTS = suite\n"
        "LOG_DRIVER = $(SHELL) $(top_srcdir)/aux/tap-driver.sh\n");
  expect_rows();
}

}  // namespace
}  // namespace archmatrix
