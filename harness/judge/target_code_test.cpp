// Green means that the target's own code ran, to its end.
#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

class TargetCode : public Sandbox {
 protected:
  TargetCode() { write("ok.c", "int main(void) { return 0; }\n"); }
};

TEST_F(TargetCode, AProgramThatTheHostsCompilerBuiltNeverPasses) {
  write("temporary", "cd \"$TMPDIR\" && /usr/bin/gcc \"$1\" && ./a.out\n");
  write_tests(R"(
set(source ${CMAKE_SOURCE_DIR}/ok.c)
add_executable(ok ok.c)
add_custom_target(host ALL COMMAND /usr/bin/gcc ${source} -o dynamic
                           COMMAND /usr/bin/gcc ${source} -static -o static VERBATIM)
add_test(own ok)
add_test(dynamic dynamic)
add_test(static static)
add_test(loaded sh -c "./ok && /lib64/ld-linux-x86-64.so.2 ./dynamic")
add_test(before sh -c "./dynamic && ./ok")
add_test(after sh -c "./ok && ./dynamic")
add_test(NAME temporary COMMAND sh ${CMAKE_SOURCE_DIR}/temporary ${source})
add_test(copied_tool sh -c "cp /bin/true tool && ./tool && ./ok"))");
  const Invocation result = run({"-t", "mips,host-uchar"});
  for (const char* target : {"mips", "host-uchar"}) {
    EXPECT_EQ(result.column(target), (Cells{{"own", "pass"},
                                            {"dynamic", "error"},
                                            {"static", "error"},
                                            {"loaded", "error"},
                                            {"before", "error"},
                                            {"after", "error"},
                                            {"temporary", "error"},
                                            {"copied_tool", "pass"}}))
        << target;
  }
  write("archmatrix.toml", "host_tools = ['dyna*']");
  EXPECT_EQ(run({"-t", "mips"}).status("after", "mips"), "pass");
}

TEST_F(TargetCode, AnObjectWithoutALensFlagsSpoilsItsProgram) {
  write("Makefile", "ok:\n\t/usr/bin/gcc -c ok.c && cc ok.o -o ok\ncheck:\n\t./ok\n");
  EXPECT_EQ(run({"-t", "host-uchar"}).status("make check", "host-uchar"), "error");
}

TEST_F(TargetCode, AGeneratorThatIsBuiltForTheHostOnPurposeWorks) {
  write("generate.c", "#include <stdio.h>\nint main(void) { puts(\"int main(void) {}\"); }\n");
  write("Makefile",
        "all:\ngenerate:\n\t/usr/bin/gcc generate.c -o $@\nmade.c: generate\n"
        "\t./generate > $@\ncheck: made\n\t./made\n");
  const Invocation result = run({"-t", "mips,host-uchar"});
  EXPECT_EQ(result.exit_code, 0) << result.output;
}

TEST_F(TargetCode, ATestThatRanNoneIsMarkedAndATargetOfOnlySuchProvesNothing) {
  write_tests("add_executable(ok ok.c)\nadd_test(program ok)\nadd_test(script true)");
  const Invocation result = run({"-t", "host,mips"});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_TRUE(result.cell("script", "mips").is_host_only);
  EXPECT_FALSE(result.cell("program", "mips").is_host_only);
  EXPECT_FALSE(result.cell("script", "host").is_host_only);
  EXPECT_THAT(result.output, HasSubstr("on mips but ran none of the target's code: script"));
  expect_refusal({"run", "-t", "host,mips", "-R", "script"},
                 "no test ran any code that was built for mips");
}

TEST_F(TargetCode, ABuildFolderIsNotAProject) {
  write("sub/CMakeLists.txt", "");
  write_tests("add_executable(ok ok.c)\nadd_test(ok ok)\nadd_subdirectory(sub)");
  shell("cmake -B made -G 'Unix Makefiles' && cmake -B ninja -GNinja");
  for (const char* folder : {"made", "made/sub", "ninja"}) {
    expect_refusal({"run", folder}, "is a build folder");
  }
}

TEST_F(TargetCode, AGoogleTestCaseThatExitsEarlyFails) {
  write("cases.cpp", R"(#include <gtest/gtest.h>
TEST(Fail, Exits) { exit(0); }
TEST(Fail, ExitsAtOnce) { _Exit(0); }
TEST(Pass, AChildExits) { EXPECT_EXIT(exit(0), testing::ExitedWithCode(0), ""); }
)");
  write_tests(R"(enable_language(CXX)
find_package(GTest REQUIRED)
include(GoogleTest)
add_executable(cases cases.cpp)
target_link_libraries(cases GTest::gtest_main)
gtest_discover_tests(cases)
add_test(Fail.InAScript sh -c "./cases && ./cases --gtest_filter=Pass.*"))");
  Cells tests = run({"-t", "mips", "--diagnose", "0"}).column("mips");
  std::erase_if(tests, [](const auto& cell) { return mentions(cell.first, "::"); });
  EXPECT_EQ(tests, (Cells{{"Fail.Exits", "fail"},
                          {"Fail.ExitsAtOnce", "fail"},
                          {"Pass.AChildExits", "pass"},
                          {"Fail.InAScript", "fail"}}));
}

// A library that answers as MPICH does, and a script that starts ranks as its launcher does.
TEST_F(TargetCode, AnMpiJobOfLoneRanksIsAnError) {
  write("mpi.c", R"(#include <stdlib.h>
void MPIR_Dup_fn(void) {}
int PMPI_Comm_size(int world, int* size) { *size = atoi(getenv("WORLD")); return 0; }
int MPI_Finalize(void) { return 7; }
)");
  write("rank.c", "int MPI_Finalize(void);\nint main(void) { return MPI_Finalize() != 7; }\n");
  write_tests(R"(add_library(mpi SHARED mpi.c)
add_executable(rank rank.c)
target_link_libraries(rank mpi)
add_test(joined env WORLD=2 sh -c "PMI_RANK=0 ./rank && PMI_RANK=1 ./rank")
add_test(lone env WORLD=1 sh -c "PMI_RANK=0 ./rank && PMI_RANK=1 ./rank")
add_test(single env WORLD=1 sh -c "PMI_RANK=0 ./rank && PMI_RANK=0 ./rank"))");
  const Invocation result = run({"-t", "host,mips"});
  for (const char* target : {"host", "mips"}) {
    EXPECT_EQ(result.column(target),
              (Cells{{"joined", "pass"}, {"lone", "error"}, {"single", "pass"}}));
  }
}

}  // namespace
}  // namespace archmatrix
