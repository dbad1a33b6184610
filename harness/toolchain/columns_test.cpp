// TARGET@TOOLCHAIN.
#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

class Columns : public Sandbox {
 protected:
  Columns() {
    write("version.c",
          "#include <stdio.h>\nint main(void) { puts(__VERSION__); return __GNUC__ == 14; }\n");
  }
};

TEST_F(Columns, EachHasItsOwnCompilerWhichMayBeTheCause) {
  const Invocation result =
      run({"version.c", "-t", "host@gcc-12,Native@GCC-14,mips@gcc-14,mips@clang"});
  EXPECT_THAT(result.log("version", "host@gcc-12"), HasSubstr("12."));
  EXPECT_THAT(result.log("version", "mips@clang"), HasSubstr("Clang 19."));
  ASSERT_THAT(result.red_targets("version"), ElementsAre("host@gcc-14", "mips@gcc-14"));
  for (const char* column : {"host@gcc-14", "mips@gcc-14"}) {
    EXPECT_EQ(result.cell("version", column).cause.value().kind, "toolchain");
  }
}

TEST_F(Columns, TheSettingsPinOneAndKnownFailuresNameOne) {
  write("archmatrix.toml", R"(toolchain = "gcc-14"
[[known_failure]]
test = "version"
targets = ["all@gcc-14"]
reason = "too new")");
  const Invocation result = run({"version.c", "-t", "host,host@gcc-12,mips@gcc-14"});
  EXPECT_EQ(result.status("version", "host"), "xfail");
  EXPECT_EQ(result.status("version", "host@gcc-12"), "pass");
  EXPECT_EQ(result.status("version", "mips@gcc-14"), "xfail");
}

TEST_F(Columns, TheHostsCompilerCannotStandInForAnother) {
  write("Makefile", "check: version\n\t./version\nversion: version.c\n\t/usr/bin/gcc -o $@ $<\n");
  EXPECT_EQ(run({"-t", "host@gcc-14"}).status("make check", "host@gcc-14"), "error");
}

TEST_F(Columns, OneThatCannotBeIsRefusedByNameAndLeftOutOfASet) {
  expect_refusal({"run", "version.c", "-t", "mips@icc"},
                 "unknown toolchain 'icc'; there are gcc-12");
  expect_refusal({"run", "version.c", "-t", "host-weak@clang"}, "needs GCC");
  const std::string listed = archmatrix({"targets", "--plain", "-t", "lenses@clang"}).output;
  EXPECT_THAT(listed, HasSubstr("host-64k@clang"));
  EXPECT_THAT(listed, Not(HasSubstr("host-weak")));
}

}  // namespace
}  // namespace archmatrix
