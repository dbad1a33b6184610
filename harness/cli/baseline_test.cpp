#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

class BaselineCommand : public Sandbox {
 protected:
  Invocation on(const std::string& subcommand, const std::string& targets,
                Strings arguments = {}) const {
    append(arguments, {"-t", targets, "--diagnose", "0", "--", "-DFRAMEWORK=tap"});
    return with_report(subcommand, arguments);
  }

  std::string file() const { return read_file(project / "archmatrix-baseline.toml"); }
};

TEST_F(BaselineCommand, AcceptsTodaysFailuresAndNoOthers) {
  use_sample("frameworks");
  EXPECT_EQ(on("baseline", "host,mips").exit_code, 0);
  const std::string first = file();
  EXPECT_THAT(
      first,
      HasSubstr(
          "test = \"suite\"\ntargets = [\"host\", \"mips\"]\nidentity = [\n  \"case old\",\n]\n"));
  const Invocation accepted = on("run", "host,mips");
  EXPECT_EQ(accepted.exit_code, 0) << accepted.output;
  EXPECT_EQ(accepted.status("suite::old", "mips"), "xfail");

  edit("subject.h", "kSecondFault = 0", "kSecondFault = 1");
  const Invocation worse = on("run", "host");
  EXPECT_EQ(worse.exit_code, 1);
  EXPECT_EQ(worse.status("suite::second", "host"), "fail");
  EXPECT_EQ(worse.status("suite::old", "host"), "xfail");
  EXPECT_EQ(on("baseline", "host", {"--prune"}).exit_code, 1);
  EXPECT_EQ(file(), first);

  edit("subject.h", "kSecondFault = 1", "kSecondFault = 0");
  edit("subject.h", "return 0;", "return 1;");
  const Invocation mended = on("run", "host");
  EXPECT_EQ(mended.exit_code, 0);
  EXPECT_THAT(mended.output, HasSubstr("Mended since the baseline: suite (host)"));
  EXPECT_EQ(on("baseline", "host", {"--prune"}).exit_code, 0);
  EXPECT_THAT(file(), HasSubstr("targets = [\"mips\"]"));
}

TEST_F(BaselineCommand, LeavesAFileThatIsNotOne) {
  use_sample("frameworks");
  write("archmatrix-baseline.toml", "mine = 1\n");
  expect_refusal({"baseline", "-t", "host"}, "archmatrix-baseline.toml:1: unknown key 'mine'");
  EXPECT_EQ(file(), "mine = 1\n");
}

// Each of these failures prints values that differ in every run.
class SlowUnchangedFailures : public Sandbox {};

TEST_F(SlowUnchangedFailures, NeverFailInANewWay) {
  use_sample("noisy");
  commit("first");
  const Strings targets{"-t", "host,mips", "--diagnose", "0"};
  const auto expect_nothing_new = [&](const std::string& subcommand, Strings arguments) {
    append(arguments, targets);
    const Invocation result = with_report(subcommand, arguments);
    ASSERT_EQ(result.exit_code, 0) << result.output;
    for (const TestRow& test : result.matrix.tests) {
      ASSERT_TRUE(!test.parent.empty() || test.results.at("mips").status != Status::kPass)
          << test.name;
    }
  };
  constexpr int kReruns = 50;
  for (int round = 0; round < kReruns; ++round) {
    write("noisy.c", "\n" + read_file(project / "noisy.c"));
    ASSERT_NO_FATAL_FAILURE(expect_nothing_new("check", {"--base", "HEAD"}));
  }
  expect_nothing_new("baseline", {});
  for (int round = 0; round < kReruns; ++round) {
    ASSERT_NO_FATAL_FAILURE(expect_nothing_new("run", {}));
  }
}

}  // namespace
}  // namespace archmatrix
