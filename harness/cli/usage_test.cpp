#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

class Usage : public Sandbox {
 protected:
  Usage() { write("a.c", "int main(void) { return 0; }\n"); }

  void expect_refused_settings(const std::string& text, const std::string& cause) const {
    write("archmatrix.toml", text);
    expect_refusal({"run", "a.c"}, cause);
  }
};

TEST_F(Usage, BadArgumentsNameTheirCause) {
  expect_refusal({"run", "a.c", "-t", "host,pcp64"},
                 "unknown target 'pcp64'; did you mean 'ppc64'?");
  expect_refusal({"run", "a.c", "-t", "host", "-R", "nothing"}, "no test matches -R nothing");
  expect_refusal({"run", "a.c", "-R", "("}, "'(' is not a regular expression");
  expect_refusal({"run", "a.c", "-j", "0"}, "--jobs");
  expect_refusal({"run", "absent.c"}, "absent.c does not exist");
  expect_refusal({"run"}, "has no CMakeLists.txt");
  expect_refusal({"run", "a.c", "--out", "a.c"}, "cannot write reports to a.c");
  expect_refusal({"rnu"}, "did you mean 'run'?");
  expect_refusal({"exec", "mips"}, "needs a command");
}

TEST_F(Usage, BadSettingsGiveTheLine) {
  expect_refused_settings("\ntargets = [\"host\"\ntimeout = 1",
                          "archmatrix.toml:3: malformed TOML");
  expect_refused_settings("\npakages = []",
                          "archmatrix.toml:2: unknown key 'pakages'; did you mean 'packages'?");
  expect_refused_settings("\n\ntargets = [\"sprac64\"]",
                          ":3: unknown target 'sprac64'; did you mean 'sparc64'?");
  expect_refused_settings("[target.pc64]\ncpu = \"power8\"",
                          ":1: unknown target 'pc64'; did you mean 'ppc64'?");
  expect_refused_settings("[target.ppc64]\npage_size = 5000",
                          ":2: 'page_size' must be a power of two");
  expect_refused_settings("timeout = \"long\"", ":1: 'timeout' must be a number");
  expect_refused_settings("packages = [\"--purge\"]", "not a Debian package's name");
}

TEST_F(Usage, SettingsAsWindowsSavesThemWork) {
  write("Archmatrix.TOML", "\xEF\xBB\xBFtargets = [\"Host-UChar\"]\r\ntimeout = 30\r\n");
  EXPECT_EQ(run({"a.c"}).column("host-uchar"), (Cells{{"a", "pass"}}));
}

TEST_F(Usage, AMissingCompilerIsAnErrorThatNamesTheCommandAndOutranksAFailure) {
  write("a.c", "int main(void) { return 1; }\n");
  write("archmatrix.toml", "[target.mips]\ncc = \"mips-absent-gcc\"");
  const Invocation result = run({"a.c", "-t", "host,mips"});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_EQ(result.status("a", "host"), "fail");
  EXPECT_EQ(result.status("a", "mips"), "error");
  EXPECT_THAT(result.output,
              HasSubstr("mips-absent-gcc is missing; run `archmatrix setup -t mips`"));
}

TEST_F(Usage, SetupSaysWhatItWouldInstall) {
  write("archmatrix.toml", "[target.alpha]\nbase = \"mips\"\ntools = [\"an-absent-package\"]");
  EXPECT_THAT(archmatrix({"setup", "alpha", "--dry-run"}).output, HasSubstr(" an-absent-package"));
}

TEST_F(Usage, ExecKeepsTheExitStatusAndTheTarget) {
  write("page.c", "#include <unistd.h>\nint main(void) { return getpagesize() >> 10; }\n");
  EXPECT_EQ(archmatrix({"exec", "ppc64", "--", "sh", "-c", "cc page.c && ./a.out"}).exit_code, 64);
  EXPECT_EQ(archmatrix({"exec", "ppc64", "--", "absent"}).exit_code, 127);
}

TEST_F(Usage, CompletionOffersCommandsOptionsAndTargets) {
  const auto complete = [&](const std::string& words) {
    write("complete", "source " + shell_quote(repository() / "harness/cli/completion.bash") +
                          "; COMP_WORDS=(archmatrix " + words +
                          "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1));" +
                          "_archmatrix archmatrix; echo \"${COMPREPLY[*]}\"");
    return trim(shell("bash complete"));
  };
  EXPECT_EQ(complete("doc"), "doctor");
  EXPECT_EQ(complete("run --tim"), "--timeout");
  EXPECT_EQ(complete("run -t host,s39"), "host,s390x");
}

TEST_F(Usage, CTestLabelsPickTheRightTargets) {
  const auto picked = [&](const std::string& labels) {
    // In a copy, so that this listing does not disturb the CTest that is running us.
    write("CTestTestfile.cmake", read_file(program().parent_path() / "suite-tests.cmake"));
    edit("CTestTestfile.cmake", "\ninclude(", "\nset(targets core mips64el)\ninclude(");
    return words(shell("ctest -N " + labels + " | sed -n 's/.*: suite[.]//p'"));
  };
  EXPECT_THAT(picked("-L bigendian -L atomics"),
              ElementsAre("atomics.ppc64", "atomics.mips", "atomics.sparc64"));
  EXPECT_THAT(picked("-L bigpage -L shm"),
              ElementsAre("shm.ppc64", "shm.ia64-like", "shm.sparc64"));
  EXPECT_THAT(picked("-L mips-only -L byteorder"), ElementsAre("byteorder.mips"));
}

}  // namespace
}  // namespace archmatrix
