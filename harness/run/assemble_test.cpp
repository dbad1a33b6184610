#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

// `little` fails on big-endian targets alone, and `sound` nowhere.
class KnownFailures : public Sandbox {
 protected:
  Invocation run_with(const std::string& entry) const {
    write("little.c", "int main(void) { int one = 1; return !*(char*)&one; }\n");
    write("sound.c", "int main(void) { return 0; }\n");
    write("archmatrix.toml", "[[known_failure]]\n" + entry);
    return run({"little.c", "sound.c", "-t", "host,mips", "--diagnose", "0"});
  }
};

TEST_F(KnownFailures, ATraitExcusesItsTargetsAndNoOtherCell) {
  const Invocation result = run_with("test = '^lit'\ntargets = ['bigendian']\nreason = 'a cast'");
  EXPECT_EQ(result.exit_code, 0) << result.output;
  EXPECT_EQ(result.column("mips"), (Cells{{"little", "xfail"}, {"sound", "pass"}}));
  EXPECT_EQ(result.column("host"), (Cells{{"little", "pass"}, {"sound", "pass"}}));
  EXPECT_EQ(result.cell("little", "mips").reason, "a cast");
  EXPECT_THAT(result.output, HasSubstr("a cast"));
}

TEST_F(KnownFailures, OneThatPassesFailsTheRun) {
  const Invocation result = run_with("test = 'little'\nreason = 'a cast'");
  EXPECT_EQ(result.exit_code, 1) << result.output;
  EXPECT_EQ(result.status("little", "host"), "xpass");
  EXPECT_EQ(result.status("little", "mips"), "xfail");
}

TEST_F(KnownFailures, OneForAnotherTargetExcusesNothing) {
  const Invocation result = run_with("test = 'little'\ntargets = ['ppc64']\nreason = 'a cast'");
  EXPECT_EQ(result.exit_code, 1) << result.output;
  EXPECT_EQ(result.status("little", "mips"), "fail");
}

TEST_F(KnownFailures, AMalformedOneIsBadUsage) {
  for (const auto& [entry, complaint] :
       Cells{{"test = 'little'", "reason"},
             {"test = '('\nreason = 'a cast'", "("},
             {"test = 'little'\ntargets = ['big-endian']\nreason = 'a cast'", "bigendian"}}) {
    write("archmatrix.toml", "[[known_failure]]\n" + entry);
    expect_refusal({"run"}, complaint);
  }
}

}  // namespace
}  // namespace archmatrix
