#include <random>

#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

class Reuse : public Sandbox {
 protected:
  Reuse() {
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

TEST_F(Reuse, RunLeavesNoTestOut) {
  run({"-t", "host"});
  EXPECT_THAT(reused(run({"-t", "host"}), "host"), IsEmpty());
}

TEST_F(Reuse, CheckLeavesOutWhatTheChangeCannotReach) {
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
TEST_F(Reuse, ATestThatTheChangeReachesRunsEachTime) {
  edit("helper.c", "return 0", "return 1 - 1");
  check("host");
  EXPECT_THAT(reused(check("host"), "host"),
              testing::AllOf(testing::Contains("data"), Not(testing::Contains("helper"))));
}

TEST_F(Reuse, AgreesWithRerunningAfterRandomEdits) {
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

TEST_F(Reuse, ATestThatNowWritesBringsBackOneThatWasLeftOut) {
  write("work", "");
  write_tests(R"(add_test(NAME audit COMMAND test ! -e leak)
add_test(NAME work COMMAND sh ${CMAKE_SOURCE_DIR}/work)
set_tests_properties(audit PROPERTIES DEPENDS work))");
  commit("second");
  run({"-t", "host"});
  write("work", "touch leak");
  EXPECT_EQ(check("host").status("audit", "host"), "fail");
}

class Serving : public Sandbox {
 protected:
  // Each case is named for the status that it gets alone under CTest.
  Invocation expect_statuses(const std::string& targets) const {
    use_sample("cases");
    Invocation result = run({"-t", targets, "--diagnose", "0", "--timeout", "5"});
    EXPECT_GT(result.matrix.tests.size(), 5) << result.output;
    for (const TestRow& test : result.matrix.tests) {
      for (const auto& [target, cell] : test.results) {
        EXPECT_EQ(info(cell.status).name, lower_case(test.suite()))
            << test.name << " on " << target << "\n"
            << result.log(test.name, target);
      }
    }
    return result;
  }

  static bool was_served(const Invocation& result, const std::string& target) {
    return mentions(result.log("Pass.NamesItsParent", target), "parent: cases\n");
  }
};
using SlowServing = Serving;

TEST_F(Serving, EachCaseGetsTheVerdictThatItGetsAlone) {
  const Invocation result = expect_statuses("mips");
  EXPECT_TRUE(was_served(result, "mips"));
  commit("first");
  run({"-t", "mips", "-R", "Pass"});
  EXPECT_THAT(reused(with_report("check", {"--base", "HEAD", "-t", "mips", "-R", "Pass"}), "mips"),
              testing::IsSupersetOf({"Pass.SeesPristineStatics", "Pass.StartsAThread"}));
}

TEST_F(Serving, AProgramWhoseStartDoesNotSurviveAForkIsStartedForEachCase) {
  use_sample("cases");
  for (const std::string start : {"thread", "file", "pid", "clock", "print", "timer", "write"}) {
    environment["START"] = start;
    const Invocation result =
        run({"-t", "mips", "--diagnose", "0", "-R", "^Pass.(Has|Names|Sees)"});
    EXPECT_EQ(result.exit_code, 0) << start << result.output;
    EXPECT_FALSE(was_served(result, "mips")) << start;
  }
}

TEST_F(SlowServing, OnEveryCoreTarget) {
  const Invocation result = expect_statuses("core");
  for (const char* target : {"ppc64", "ia64-like", "armv7", "sparc64"}) {
    EXPECT_TRUE(was_served(result, target)) << target;
  }
}

}  // namespace
}  // namespace archmatrix
