#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

using BuildSystems = Sandbox;

TEST_F(BuildSystems, MesonIsReportedTestByTest) {
  use_sample("meson");
  const Invocation result = run({"-t", "mips", "--diagnose", "0"});
  EXPECT_EQ(result.column("mips"), (Cells{{"little", "fail"},
                                          {"knows the byte order", "pass"},
                                          {"skips", "skip"},
                                          {"should fail", "pass"},
                                          {"tap", "fail"},
                                          {"unbuilt", "build-error"}}))
      << result.output;
  EXPECT_EQ(result.cell("skips", "mips").reason, "the test skipped itself");
  EXPECT_THAT(result.cell("tap", "mips").excerpt, HasSubstr("not ok 1"));
}

TEST_F(BuildSystems, AutomakeIsReportedTestByTest) {
  use_sample("automake");
  const Invocation result = run({"-t", "ppc64", "--diagnose", "0"});
  EXPECT_EQ(result.column("ppc64"), (Cells{{"tests/little", "fail"},
                                           {"tests/skips", "skip"},
                                           {"tests/fails", "pass"},
                                           {"tests/unbuilt", "build-error"}}))
      << result.output;
}

TEST_F(BuildSystems, MakeIgnoresWhatTheUserBuiltForTheHost) {
  use_sample("makefile");
  shell("make");
  EXPECT_THAT(run({"-t", "host,armv7,mips"}).red_targets("make check"), ElementsAre("mips"));
  write("little.c", "int main(void) { return undeclared; }\n");
  EXPECT_EQ(run({"-t", "armv7"}).column("armv7"), (Cells{{"make check", "build-error"}}));
}

TEST_F(BuildSystems, MakeGeneratesAgainWhatTheUserGeneratedForTheHost) {
  write("t.c", "#include \"size.h\"\nint main(void) { return SIZE != sizeof(long); }\n");
  write("Makefile",
        "t: t.c | size.h\ncheck: t\n\t./t\nsize.h:\n"
        "\t$(CC) -dM -E -xc /dev/null | sed -n 's/__SIZEOF_LONG__/SIZE/p' > $@\n");
  commit("first");
  shell("make check");
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(run({"-t", "armv7"}).status("make check", "armv7"), "pass");
  }
}

TEST_F(BuildSystems, AProgramBuiltForTheHostIsAnErrorNotAPass) {
  use_sample("makefile");
  edit("Makefile", "CC = gcc", "CC = /usr/bin/gcc");
  const Invocation result = run({"-t", "mips"});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.cell("make check", "mips").reason, HasSubstr("built for the host"));
}

TEST_F(BuildSystems, AnythingElseIsTwoCommands) {
  use_sample("makefile");
  write("archmatrix.toml", R"(
targets = ["armv7", "mips"]
build = "$CC little.c -o program"
test = './program && test "$GREETING" = "a b"'
environment = { GREETING = "a b" }
)");
  EXPECT_THAT(run({}).red_targets("test"), ElementsAre("mips"));
}

TEST_F(BuildSystems, LooseFilesAreOneTestEach) {
  const fs::path planted = repository() / "fixtures/planted";
  write("odd $name: é.cpp", "#include <thread>\nint main() { std::thread([] {}).join(); }\n");
  write("x86.c", "#include <emmintrin.h>\nint main(void) { return 0; }\n");
  const Strings files{planted / "byte-order.c", planted / "page-size.c", "odd $name: é.cpp",
                      "x86.c"};
  const Invocation result = run(files);
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.red_targets("byte-order"), ElementsAre("ppc64", "mips", "sparc64"));
  EXPECT_THAT(result.red_targets("page-size"), ElementsAre("ppc64", "ia64-like", "sparc64"));
  EXPECT_THAT(result.red_targets("odd $name: é"), IsEmpty());
  EXPECT_EQ(result.status("x86", "armv7"), "build-error");
  EXPECT_THAT(shell(result.cell("byte-order", "mips").reproduce + " || true"),
              HasSubstr("byte-order fails on mips"));
  EXPECT_EQ(run({files[0], files[1], "--", "-DFIXED"}).exit_code, 0);
}

}  // namespace
}  // namespace archmatrix
