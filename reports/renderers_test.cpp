#include <fmt/core.h>

#include "harness/matrix/renderers.h"

#include <pugixml.hpp>
#include <random>

#include "harness/matrix/report_folder.h"
#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

Matrix matrix_with(const std::string& name, const std::string& text) {
  const Result red{
      .status = Status::kCrash, .reason = text, .reproduce = "archmatrix run", .excerpt = text};
  const Result green{.status = Status::kPass};
  return {.targets = {{"host"}, {"ppc64"}},
          .tests = {{"codec.reads", {}, {{"host", green}, {"ppc64", green}}},
                    {name, {}, {{"host", green}, {"ppc64", red}}}}};
}

std::string hostile_text(std::mt19937& random) {
  const Strings pieces{"<script>", "]]>",          "|",  "\033[2J", {"\0", 1}, "\xff",
                       "\xe2\x82", "\n",           "\r", "```",     "&",       "\"",
                       "\xc2\x9b", "\xef\xbf\xbf", "é",  "[a](b)"};
  std::string text = "x";
  for (int count = 0; count < 6; ++count) {
    text += pieces[random() % pieces.size()];
  }
  return text;
}

TEST(Reports, TheTerminalShowsSuitesThenProblems) {
  EXPECT_EQ(render_terminal(matrix_with("pool.grows", "SIGSEGV"), "out", {}),
            "            host  ppc64 \n"
            "codec    1   ✓      ✓   \n"
            "pool     1   ✓     1 ✗  \n"
            "\n"
            "pool.grows crashes on ppc64\n"
            "  result    SIGSEGV\n"
            "  output    SIGSEGV\n"
            "  rerun     archmatrix run\n"
            "\n"
            "Memory ordering was not checked; -t weakmemory does that.\n"
            "3 pass, 1 crash\n");
}

TEST(Reports, ATickStandsOnlyWhereEveryTestPassed) {
  Matrix matrix{.targets = {{"mips"}}};
  for (const Status status :
       {Status::kPass, Status::kSkip, Status::kSkip, Status::kExpectedFailure}) {
    matrix.tests.push_back({fmt::format("mpi.{}", matrix.tests.size()), {}, {{"mips", {status}}}});
  }
  for (const std::string& text : {render_terminal(matrix, "", {}), render_markdown(matrix)}) {
    EXPECT_TRUE(mentions(text, "1✓ 1○ 2–") && mentions(text, "○ known failure")) << text;
  }
}

TEST(Reports, ManyFailuresOfFewCausesFitOneScreen) {
  Matrix matrix{.targets = {{"host"}, {"ppc64"}, {"mips"}, {"sparc64"}}};
  const Strings kinds{"byte-order", "page-size", "alignment"};
  for (size_t index = 0; index < 81; ++index) {
    TestRow& test = matrix.tests.emplace_back(TestRow{fmt::format("test{}", index)});
    for (size_t column = 0; column < matrix.targets.size(); ++column) {
      test.results[matrix.targets[column].name] =
          column <= index % 3 ? Result{Status::kPass}
                              : Result{.status = Status::kFail,
                                       .reproduce = "archmatrix run",
                                       .excerpt = fmt::format("line {}\nand more", index),
                                       .cause = Cause{kinds[index % 3], "likely", "it fits"}};
    }
  }
  const std::string text = render_terminal(matrix, "", {});
  EXPECT_LE(fields(text, "\n").size(), 30U) << text;
  for (const std::string& report : {text, render_markdown(matrix)}) {
    EXPECT_TRUE(mentions(report, "byte order: 81 red cells, 27 tests on ppc64, mips, sparc64"))
        << report;
    EXPECT_TRUE(mentions(report, "alignment: 27 red cells, 27 tests on sparc64"));
  }
}

TEST(Reports, HostileTextStaysText) {
  std::mt19937 random(1);
  const TemporaryFolder folder;
  for (int round = 0; round < 300; ++round) {
    const std::string name = hostile_text(random);
    const Matrix matrix = matrix_with(name, hostile_text(random));
    for (const std::string& text :
         {render_terminal(matrix, "", {}), render_markdown(matrix), render_junit(matrix)}) {
      ASSERT_EQ(text, valid_utf8(text));
      ASSERT_EQ(text.find_first_of({"\033\r\0", 3}), std::string::npos) << text;
    }
    for (const std::string& line : lines(render_markdown(matrix))) {
      ASSERT_TRUE(line.starts_with("    ") || line.find_first_of("<`[") == std::string::npos)
          << line;
      ASSERT_TRUE(!line.starts_with('|') || std::count(line.begin(), line.end(), '|') == 5) << line;
    }
    pugi::xml_document junit;
    ASSERT_TRUE(junit.load_string(render_junit(matrix).c_str()));
    ASSERT_EQ(junit.select_node("//testcase[failure]").node().attribute("name").value(),
              printable(name));
    write_file(folder.path() / "matrix.json", render_json(matrix));
    ASSERT_EQ(read_matrix(folder.path() / "matrix.json").tests.at(1).name, valid_utf8(name));
  }
}

TEST(Reports, ExitStatusFollowsTheWorstCell) {
  const Cells expected{{"pass", "0"},  {"skip", "0"},    {"xfail", "0"},      {"flaky", "1"},
                       {"xpass", "1"}, {"fail", "1"},    {"crash", "1"},      {"timeout", "1"},
                       {"error", "2"}, {"not-run", "1"}, {"build-error", "1"}};
  for (const auto& [name, code] : expected) {
    Matrix matrix = matrix_with("a", "");
    matrix.tests[1].results["ppc64"].status = status_named(name).value();
    EXPECT_EQ(std::to_string(exit_code(matrix)), code) << name;
  }
  EXPECT_EQ(exit_code(Matrix{}), 2);
}

TEST(Reports, AFolderLosesOnlyOurOwnOldLogs) {
  const TemporaryFolder folder;
  const fs::path out = folder.path() / "out";
  write_file(out / "logs/ppc64/mine.log", "the user's");
  for (const std::string content : {"first", "second"}) {
    write_file(folder.path() / "log", content);
    Matrix matrix = matrix_with("../../a", "");
    matrix.tests[1].results["ppc64"].log = folder.path() / "log";
    store_report(matrix, out);
    EXPECT_EQ(read_file(out / matrix.tests[1].results["ppc64"].log), content);
    EXPECT_EQ(entries_of(out / "logs/ppc64").size(), 2);
  }
  EXPECT_EQ(read_file(out / "logs/ppc64/mine.log"), "the user's");
}

}  // namespace
}  // namespace archmatrix
