#include "harness/cases/cases.h"

#include <fmt/core.h>

#include "harness/matrix/case_rows.h"
#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

// "name status" for each case, and then the note.
std::string told(const CaseReports& reports) {
  Result result;
  set_cases(result, reports);
  Strings parts;
  for (const CaseResult& one : result.cases) {
    parts.push_back(fmt::format("{} {}", one.name, info(one.status).name));
  }
  for (const Detail& note : result.details) {
    parts.push_back(note.text);
  }
  return join(parts, "|");
}

std::string cases_in(const std::string& output, Status ending = Status::kFail) {
  return told(read_reports(output, ending));
}

// What the real frameworks printed for fixtures/samples/frameworks.
std::string recorded(const std::string& name) {
  return read_file(fs::path(ARCHMATRIX_REPOSITORY) / "fixtures/outputs" / (name + ".txt"));
}

std::string with_listing(const std::string& output, const std::string& listing, Status ending) {
  CaseReports reports = read_reports(output, ending);
  for (CaseReport& report : reports) {
    if (wants_listing(report)) {
      add_listing(report, listing);
    }
  }
  return replace_all(told(reports), "Sample.", "");
}

TEST(Cases, EachFrameworksOwnOutputIsRead) {
  for (const std::string name : {"googletest", "catch2", "doctest"}) {
    const std::string listing = recorded(name + "-list");
    EXPECT_EQ(with_listing(recorded(name), listing, Status::kFail),
              "first pass|old fail|second pass|risky pass|last pass")
        << name;
    EXPECT_EQ(with_listing(recorded(name + "-crash"), listing, Status::kCrash),
              "first pass|old fail|second pass|risky crash|last not-run")
        << name;
  }
  EXPECT_EQ(with_listing(recorded("googletest-brief"), recorded("googletest-list"), Status::kFail),
            "first pass|old fail|second pass|risky pass|last pass");
  for (const std::string name : {"cmocka", "unity"}) {
    EXPECT_EQ(cases_in(recorded(name)), "first pass|old fail|second pass|risky pass|last pass")
        << name;
    EXPECT_EQ(cases_in(replace_all(recorded(name), "\n", "\r\n")), cases_in(recorded(name)));
  }
}

TEST(Cases, AListingThatDisagreesMakesNoCasePass) {
  for (const char* listing : {"first\nold\n", "a\nb\nc\nd\ne\n", ""}) {
    EXPECT_EQ(with_listing(recorded("catch2"), listing, Status::kFail),
              "old fail|its output does not name the cases that pass");
  }
  // In another order, the crash says nothing of which cases ran.
  EXPECT_EQ(
      with_listing(recorded("catch2-crash"), "risky\nfirst\nold\nsecond\nlast\n", Status::kCrash),
      "old fail|risky crash|its output does not name the cases that pass");
}

TEST(Cases, ShuffledCasesAreListedWithTheirRunsSeed) {
  const std::string output = "Randomness seeded to: 41\n" + recorded("catch2-crash");
  EXPECT_THAT(read_reports(output, Status::kCrash).at(0).order_options,
              ElementsAre("--rng-seed", "41"));
}

TEST(Cases, ACaseThatPrintedBeforeAHangHasNotPassed) {
  for (const auto& [name, complaint] :
       {std::pair("catch2", ": FAILED:"), {"doctest", ": ERROR: "}}) {
    const std::string output = recorded(name);
    const std::string warned = output.substr(0, output.find(complaint)) + ": warning:\n";
    EXPECT_EQ(cases_in(warned, Status::kTimeout), "its output does not name the cases that pass")
        << name;
  }
}

TEST(Cases, TapInAllItsForms) {
  const std::pair<const char*, const char*> table[] = {
      {"1..2\nok 1 - a\nnot ok 2 b\n", "a pass|b fail"},
      {"TAP version 14\nok - a\n    not ok 1 - inner\n    1..1\nnot ok - b\n1..2\n",
       "a pass|b fail"},
      {"1..4\nok 1 a # SKIP no\nnot ok 2 b # TODO soon\nok 3 c # todo\nok 4 d \\# skip\n",
       "a skip|b xfail|c pass|d \\# skip pass"},
      {"1..2\nok 1\nnot ok 2\n", "1 of 2 pass|2 of 2 fail"},
      {"1..1\nok 1 a\n1..2\nok 1 a\nnot ok 2 a\n", "a pass|a (2) pass|a (3) fail"},
      {"ok 1 a\n1..1\nok 1 b\n1..1\n", "a pass|b pass"},
      {"1..3\nok 1 a\nBail out!\n", "a pass|2 of 3 not-run|3 of 3 not-run"},
      {"ok 1 a\nok 2 b\n", "a pass|b pass"},
      {"\033[32mok\033[0m 1 took 12 ms at 0x7ffc0012 in /tmp/x3Fa\n1..1\n",
       "took # at # in # pass"},
      {"1..0 # SKIP no disk\n", ""},
      {"ok\nokay 1\nnot ok, sorry\n", ""}};
  for (const auto& [output, cases] : table) {
    EXPECT_EQ(cases_in(output), cases) << output;
  }
  EXPECT_EQ(cases_in("ok 1 file read\n1..5\n", Status::kPass),
            "file read pass|2 of 5 not-run|3 of 5 not-run|4 of 5 not-run|5 of 5 not-run");
  EXPECT_EQ(cases_in("ok 1 file read\n", Status::kPass), "");
}

TEST(Cases, MalformedOrEndlessOutputLeavesOneRow) {
  for (const std::string& output :
       {std::string("1..2\nok 1\nok 7\n"), std::string("1..1\nok 1\nok 2\n"),
        std::string("1..999999999\nok 1\n"),
        replace_all(recorded("catch2"), "4 passed | 1 failed", "3 passed | 2 failed"),
        replace_all(recorded("unity"), "1 Failures", "0 Failures"),
        replace_all(recorded("cmocka"), "5 test(s) run", "6 test(s) run")}) {
    EXPECT_THAT(cases_in(output), testing::StartsWith("shown as one row, because")) << output;
  }
  EXPECT_THAT(told(read_reports(recorded("googletest"), Status::kFail, false)),
              HasSubstr("too long"));
  EXPECT_THAT(told({read_junit("<testsuite><testcase name='a'>")}), HasSubstr("is not XML"));
}

TEST(Cases, RanksThatPrintSideBySideGiveTheWorstOfEachCase) {
  const std::string start = "[==========] Running 2 tests from 1 test suite.\n";
  const std::string end = "[==========] 2 tests from 1 test suite ran. (0 ms total)\n";
  EXPECT_EQ(
      cases_in(start + start + "[ RUN      ] A.a\n[ RUN      ] A.a\nx[       OK ] A.a (0 ms)\n" +
               "[ RUN      ] A.b/0\n[       OK ] A.a (0 ms)\n[ RUN      ] A.b/0\n" +
               "[  FAILED  ] A.b/0, where GetParam() = 1 (0 ms)\n" + end +
               "[       OK ] A.b/0 (0 ms)\n" + end + "[  FAILED  ] A.b/0, where GetParam() = 1\n"),
      "A.a pass|A.b/0 fail");
}

TEST(Cases, UnitysFixturesAndJunit) {
  EXPECT_EQ(cases_in("TEST(g, a) PASS\nTEST(g, b)t.c:9::FAIL: Expected 1\nIGNORE_TEST(g, c)\n"
                     "3 Tests 1 Failures 1 Ignored \n"),
            "TEST(g, a) pass|TEST(g, b) fail|TEST(g, c) skip");
  EXPECT_EQ(cases_in("..t.c:9:TEST(g, b):FAIL: Expected 1\n.\n3 Tests 1 Failures 0 Ignored\n"),
            "TEST(g, b) fail|its output does not name the cases that pass");
  EXPECT_EQ(told({read_junit(
                "\xEF\xBB\xBF<testsuites><testsuite><testcase classname='s' name='a&amp;b'/>"
                "<testcase name='c'><error/></testcase><testcase name='d'><skipped/></testcase>"
                "</testsuite></testsuites>")}),
            "s.a&b pass|c fail|d skip");
}

}  // namespace
}  // namespace archmatrix
