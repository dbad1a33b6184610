#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

class ForkedCases : public Sandbox {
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
using SlowForkedCases = ForkedCases;

TEST_F(ForkedCases, EachCaseGetsTheVerdictThatItGetsAlone) {
  const Invocation result = expect_statuses("mips");
  EXPECT_TRUE(was_served(result, "mips"));
  commit("first");
  run({"-t", "mips", "-R", "Pass"});
  const Invocation check = with_report("check", {"--base", "HEAD", "-t", "mips", "-R", "Pass"});
  EXPECT_TRUE(check.cell("Pass.SeesPristineStatics", "mips").cached);
  EXPECT_TRUE(check.cell("Pass.StartsAThread", "mips").cached);
}

TEST_F(ForkedCases, AProgramWhoseStartDoesNotSurviveAForkIsStartedForEachCase) {
  use_sample("cases");
  for (const std::string start : {"thread", "file", "pid", "clock", "print", "timer", "write"}) {
    environment["START"] = start;
    const Invocation result =
        run({"-t", "mips", "--diagnose", "0", "-R", "^Pass.(Has|Names|Sees)"});
    EXPECT_EQ(result.exit_code, 0) << start << result.output;
    EXPECT_FALSE(was_served(result, "mips")) << start;
  }
}

TEST_F(SlowForkedCases, OnEveryCoreTarget) {
  const Invocation result = expect_statuses("core");
  for (const char* target : {"ppc64", "ia64-like", "armv7", "sparc64"}) {
    EXPECT_TRUE(was_served(result, target)) << target;
  }
}

}  // namespace
}  // namespace archmatrix
