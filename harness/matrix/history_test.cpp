#include "harness/matrix/history.h"

#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

class Nightly : public Sandbox {
 protected:
  // Adds a night on which the tests had these statuses, and tells what its report leads with.
  Strings night(const Cells& statuses, const std::string& selection = "") {
    ++nights_;
    Matrix matrix{.commit = "c" + std::to_string(nights_),
                  .targets = {{"mips"}},
                  .time = std::to_string(2000 + nights_) + "-01-01T00:00:00.000Z",
                  .selection = selection};
    for (const auto& [name, status] : statuses) {
      matrix.tests.push_back({name, {}, {{"mips", {.status = status_named(status).value()}}}});
    }
    compare_with_runs(matrix, runs_in_history(history), [](const auto&) { return Strings{}; });
    Strings told;
    for (const Chapter& chapter : matrix.history.chapters) {
      for (const Chapter::Entry& entry : chapter.entries) {
        told.push_back(join(words(chapter.kind + " " + entry.test + " " + chapter.range), " "));
      }
    }
    add_to_history(matrix, history);
    return told;
  }

  fs::path history = scratch.path() / "history";

 private:
  int nights_ = 0;
};

TEST_F(Nightly, ANightThatSaysNothingWidensTheRange) {
  night({{"a", "pass"}, {"b", "pass"}, {"c", "fail"}, {"d", "pass"}});
  night({{"a", "error"}, {"b", "pass"}, {"c", "error"}}, "-E d");
  EXPECT_THAT(
      night({{"a", "fail"}, {"b", "crash"}, {"c", "pass"}, {"d", "fail"}}),
      ElementsAre("regressed b c2..c3", "regressed a c1..c3", "regressed d c1..c3", "fixed c"));
  EXPECT_THAT(night({{"a", "fail"}, {"b", "crash"}, {"c", "pass"}, {"d", "fail"}}), IsEmpty());
}

TEST_F(Nightly, ABuildThatBreaksAgainHasRegressedAgain) {
  night({{"a", "pass"}, {kBuildRow, "build-error"}});
  night({{"a", "pass"}});
  EXPECT_THAT(night({{"a", "pass"}, {kBuildRow, "build-error"}}),
              ElementsAre("regressed (build) c2..c3"));
}

TEST_F(Nightly, FlakyTestsAreNotCalledFixed) {
  night({{"a", "pass"}, {"b", "fail"}});
  EXPECT_THAT(night({{"a", "flaky"}, {"b", "pass"}}), ElementsAre("fixed b", "flaky a"));
  night({{"a", "pass"}, {"b", "fail"}});
  EXPECT_THAT(night({{"a", "pass"}, {"b", "pass"}}), ElementsAre("flaky a", "flaky b"));
}

TEST_F(Nightly, ReportsLeadWithTheCommitsThatBroughtARegression) {
  write("CMakeLists.txt",
        "project(p C)\nenable_testing()\nadd_executable(a a.c)\nadd_test(NAME a COMMAND a)\n");
  write("a.c", "int main(void) { return 0; }\n");
  commit("Begin");
  const Strings arguments{"-t", "host,host-uchar", "--diagnose", "0", "--history", history};
  EXPECT_THAT(run(arguments).output, HasSubstr("No earlier run"));
  const fs::path first = entries_of(history).at(0);
  write("a.c", "int main(void) { return (char)-1 > 0; }\n");
  commit("Trust the sign");
  write_file(history / "torn.json", "{");

  const Invocation second = run(arguments);
  EXPECT_EQ(second.cell("a", "host-uchar").change, "regressed");
  const std::string range = shell("printf %.10s..%.10s $(git rev-parse HEAD^ HEAD)");
  const std::string summary = read_file(second.reports / "summary.md");
  EXPECT_LT(summary.find("New regressions in " + range), summary.find("| Suite"));
  for (const std::string& text :
       {second.output, summary, archmatrix({"report", "--history", history}).output}) {
    for (const std::string& part : Strings{range, "Trust the sign", "host-uchar: 0 1"}) {
      EXPECT_THAT(text, HasSubstr(part));
    }
  }
  EXPECT_THAT(second.output, HasSubstr("torn.json"));
  EXPECT_THAT(archmatrix({"report", second.reports, "--base", first}).output, HasSubstr(range));
  EXPECT_THAT(archmatrix({"report", second.reports, "--history", history}).output,
              HasSubstr(range));
  EXPECT_EQ(entries_of(history).size(), 3);
}

}  // namespace
}  // namespace archmatrix
