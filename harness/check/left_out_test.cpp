#include <random>

#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

class LeftOutTests : public Sandbox {
 protected:
  LeftOutTests() {
    use_sample("inputs");
    commit("first");
  }

  Invocation check(const std::string& targets, Strings arguments = {}) const {
    append(arguments, {"--base", "HEAD", "-t", targets, "--diagnose", "0"});
    return with_report("check", arguments);
  }
};

Strings reused(const Invocation& result, const std::string& target) {
  Strings names;
  for (const TestRow& test : result.matrix.tests) {
    if (test.results.at(target).cached) {
      names.push_back(test.name);
    }
  }
  return names;
}

TEST_F(LeftOutTests, RunLeavesNoTestOut) {
  run({"-t", "host"});
  EXPECT_THAT(reused(run({"-t", "host"}), "host"), IsEmpty());
}

TEST_F(LeftOutTests, CheckLeavesOutWhatTheChangeCannotReach) {
  const Strings knowable{"library",     "data",    "source",  "absent", "listing", "helper",
                         "environment", "scratch", "threads", "ranks",  "random"};
  run({"-t", "host,mips"});
  write("notes", "");
  Invocation result = check("host,mips");
  EXPECT_EQ(result.exit_code, 0) << result.output;
  EXPECT_EQ(reused(result, "host"), knowable);
  EXPECT_EQ(reused(result, "mips"), knowable);
  EXPECT_THAT(result.cell("data", "mips").reason, HasSubstr("the change touches none"));

  write("data/value", "1");
  result = check("host,mips");
  EXPECT_THAT(result.red_targets("data"), ElementsAre("host", "mips"));
  EXPECT_TRUE(result.cell("library", "mips").cached);

  for (const Strings& options : {Strings{"--no-cache"}, {"--clean"}, {"--repeat", "2"}}) {
    EXPECT_THAT(reused(check("host", options), "host"), IsEmpty()) << options[0];
  }
  environment["MOOD"] = "1";
  EXPECT_EQ(check("mips").status("environment", "mips"), "fail");
}

// Its one pass may have been luck.
TEST_F(LeftOutTests, ATestThatTheChangeReachesRunsEachTime) {
  edit("helper.c", "return 0", "return 1 - 1");
  check("host");
  EXPECT_THAT(reused(check("host"), "host"),
              testing::AllOf(testing::Contains("data"), Not(testing::Contains("helper"))));
}

TEST_F(LeftOutTests, AgreesWithRerunningAfterRandomEdits) {
  const auto toggle_file = [&](const fs::path& file) {
    if (!fs::remove(project / file)) {
      write(file, "");
    }
  };
  const auto toggle = [&](const fs::path& file, const std::string& one, const std::string& other) {
    const bool has_one = mentions(read_file(project / file), one);
    edit(file, has_one ? one : other, has_one ? other : one);
  };
  const std::vector<std::function<void()>> edits{
      [&] { toggle("data/value", "0", "1"); },
      [&] { toggle("library.c", "return 0", "return 1"); },
      [&] { toggle("helper.c", "return 0", "return 1"); },
      [&] { toggle("inputs.c", "// Mark: a", "// Mark: b"); },
      [&] { toggle("CMakeLists.txt", "touch harmless", "touch ${CMAKE_SOURCE_DIR}/data/veto"); },
      [&] { toggle_file("data/veto"); },
      [&] { toggle_file("data/plugins/extra"); },
      [&] { environment["MOOD"] = environment["MOOD"].empty() ? "1" : ""; }};
  // The other side has a copy of the project, so that it cannot refresh this side's passes.
  const fs::path twin = scratch.path() / "twin";
  std::mt19937 random(3);
  size_t reuses = 0;
  for (size_t round = 0; round < 3 * edits.size(); ++round) {
    commit("the base");
    edits[round < edits.size() ? round : random() % edits.size()]();
    remove_tree(twin);
    fs::copy(project, twin, fs::copy_options::recursive);
    const Cells rerun = run({twin, "-t", "armv7", "--diagnose", "0"}).column("armv7");
    const Invocation cached = check("armv7");
    ASSERT_EQ(cached.column("armv7"), rerun) << "round " << round;
    reuses += reused(cached, "armv7").size();
  }
  EXPECT_GT(reuses, 20);
}

TEST_F(LeftOutTests, ATestThatNowWritesBringsBackOneThatWasLeftOut) {
  write("work", "");
  write_tests(R"(add_test(NAME audit COMMAND test ! -e leak)
add_test(NAME work COMMAND sh ${CMAKE_SOURCE_DIR}/work)
set_tests_properties(audit PROPERTIES DEPENDS work))");
  commit("second");
  run({"-t", "host"});
  write("work", "touch leak");
  EXPECT_EQ(check("host").status("audit", "host"), "fail");
}

}  // namespace
}  // namespace archmatrix
