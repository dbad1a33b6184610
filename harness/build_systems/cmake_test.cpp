#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

using CMake = Sandbox;
using SlowCMake = Sandbox;

constexpr const char* kListTree = "find . -type f -exec sha256sum {} + | sort; find . | sort";

constexpr const char* kTwoPrograms = R"(
cmake_minimum_required(VERSION 3.20)
project(two C)
enable_testing()
add_executable(good good.c)
add_executable(bad bad.c)
add_custom_command(TARGET bad POST_BUILD COMMAND cp bad copied)
add_test(NAME good COMMAND good)
add_test(NAME bad COMMAND bad)
add_test(NAME script COMMAND sh -c "./bad; true")
add_test(NAME copy COMMAND ./copied)
)";

void write_two_programs(const fs::path& project) {
  write_file(project / "CMakeLists.txt", kTwoPrograms);
  write_file(project / "good.c", "int main(void) { return 0; }\n");
  write_file(project / "bad.c", "int main(void) { return 0; }\n");
}

TEST_F(CMake, EveryWayOfStartingAProgramWorksAndTheSourcesStayUntouched) {
  use_sample("cmake-conventions");
  commit("first");
  const std::string before = shell(kListTree);
  for (int round = 0; round < 2; ++round) {
    const Invocation result = run({"-t", "ppc64,host-64k", "--", "-DWITH_EXTRA=ON"});
    EXPECT_EQ(result.exit_code, 0) << result.output;
    EXPECT_EQ(result.matrix.tests.size(), 13);
    EXPECT_THAT(result.column("ppc64"), testing::Each(testing::Pair(testing::_, "pass")));
  }
  EXPECT_EQ(shell(kListTree), before);
}

TEST_F(CMake, VerdictsAreCTests) {
  use_sample("cmake-verdicts");
  const Invocation result = run({"-t", "host,mips", "--diagnose", "0"});
  EXPECT_EQ(result.exit_code, 1) << result.output;
  EXPECT_EQ(result.matrix.tests.size(), 23);
  for (const TestRow& test : result.matrix.tests) {
    EXPECT_EQ(result.status(test.name, "host"), test.name.substr(0, test.name.find('.')))
        << test.name;
    EXPECT_EQ(result.status(test.name, "mips"), result.status(test.name, "host")) << test.name;
  }
}

TEST_F(CMake, FiltersBringTheirFixturesAlong) {
  use_sample("cmake-verdicts");
  EXPECT_EQ(
      run({"-t", "host", "-R", "uses_fixture", "-E", "^not"}).column("host"),
      (Cells{{"pass.sets_up", "pass"}, {"pass.uses_fixture", "pass"}, {"pass.cleans_up", "pass"}}));
  EXPECT_EQ(run({"-t", "host", "-L", "qui"}).column("host"), (Cells{{"pass.plain", "pass"}}));
  const Invocation skipped = run({"-t", "host", "-R", "^skip"});
  EXPECT_EQ(skipped.exit_code, 2);
  EXPECT_THAT(skipped.output, HasSubstr("no test ran"));
}

TEST_F(CMake, DiscoveredCasesKeepTheirRowsWhenOneTargetCannotBuildThem) {
  use_sample("googletest");
  Invocation result = run({"-t", "host,mips", "--diagnose", "0"});
  EXPECT_EQ(result.column("mips"), (Cells{{"Codec.Portable", "pass"},
                                          {"Codec.Native", "fail"},
                                          {"Codec.Skips", "skip"},
                                          {"Some/Widths.ArePositive/0", "pass"}}))
      << result.output;
  EXPECT_EQ(result.cell("Codec.Skips", "mips").reason, "no codec for this");
  EXPECT_THAT(result.log("Codec.Native", "mips"), HasSubstr((project / "codec_test.cpp").string()));

  edit("codec_test.cpp", "namespace {", "#include <emmintrin.h>\nnamespace {");
  result = run({"-t", "host,mips,armv7"});
  EXPECT_EQ(result.matrix.tests.size(), 4) << result.output;
  EXPECT_THAT(result.red_targets("Codec.Portable"), ElementsAre("mips", "armv7"));
  EXPECT_EQ(result.status("Codec.Portable", "armv7"), "build-error");
}

TEST_F(CMake, ABinaryFromAnEarlierBuildNeverRuns) {
  write_two_programs(project);
  EXPECT_EQ(run({"-t", "armv7"}).exit_code, 0);
  write("bad.c", "int main(void) { return undeclared; }\n");
  const Invocation broken = run({"-t", "armv7"});
  EXPECT_EQ(broken.exit_code, 1);
  EXPECT_EQ(broken.column("armv7"), (Cells{{"good", "pass"},
                                           {"bad", "build-error"},
                                           {"script", "build-error"},
                                           {"copy", "build-error"}}));
  EXPECT_THAT(broken.cell("bad", "armv7").reason, HasSubstr((project / "bad.c:1:").string()));
  EXPECT_EQ(run({"-t", "armv7", "-R", "good"}).exit_code, 0);

  // Going back to an older file is a change too.
  write("bad.c", "int main(void) { return 1; }\n");
  shell("touch -d 2001-01-01 bad.c");
  EXPECT_EQ(run({"-t", "armv7"}).status("bad", "armv7"), "fail");

  write_tests("add_test(good good)\n");
  EXPECT_EQ(run({"-t", "armv7"}).status("good", "armv7"), "fail");
}

TEST_F(CMake, AFailureThatNoTestAnswersForStillFailsTheRun) {
  write_two_programs(project);
  write("tool.c", "nonsense\n");
  write("CMakeLists.txt", std::string(kTwoPrograms) + "add_executable(tool tool.c)\n");
  const Invocation result = run({"-t", "host"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(result.status("good", "host"), "pass");
  EXPECT_THAT(result.cell("(build)", "host").reason, HasSubstr("tool.c"));
}

TEST_F(CMake, AFailedConfigurationIsABuildErrorAndAnUndefinedTestASkip) {
  write_two_programs(project);
  write("CMakeLists.txt", std::string(kTwoPrograms) + R"(
if(CMAKE_SYSTEM_PROCESSOR MATCHES mips)
  message(FATAL_ERROR "no port to MIPS")
elseif(CMAKE_SIZEOF_VOID_P EQUAL 8)
  add_test(NAME wide COMMAND good)
endif()
)");
  const Invocation result = run({"-t", "host,mips,armv7"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(result.status("good", "mips"), "build-error");
  EXPECT_THAT(result.cell("good", "mips").reason, HasSubstr("no port to MIPS"));
  EXPECT_EQ(result.status("wide", "armv7"), "skip");
}

TEST_F(CMake, AProjectInASubfolderSeesItsRepository) {
  write_two_programs(project / "part");
  write("common.h", "#define STATUS 0\n");
  write("part/good.c", "#include \"../common.h\"\nint main(void) { return STATUS; }\n");
  write(
      "part/CMakeLists.txt",
      std::string(kTwoPrograms) +
          "add_test(NAME tag COMMAND git describe --tags WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})\n");
  commit("first");
  shell("git tag v1");
  const Invocation result = run({"part", "-t", "host"});
  EXPECT_EQ(result.exit_code, 0) << result.output;
  EXPECT_EQ(result.matrix.commit, trim(shell("git rev-parse HEAD")));
}

TEST_F(CMake, AProjectWithItsTestsSwitchedOffSaysHowToSwitchThemOn) {
  write_tests("option(NONE_BUILD_TESTS \"\" OFF)\n");
  const Invocation result = run({"-t", "host"});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.output, HasSubstr("-DNONE_BUILD_TESTS=ON"));
}

TEST_F(SlowCMake, FindsCatch2BenchmarkAndBoostConfig) {
  use_sample("catch2");
  const Invocation result = run({"-t", "mips", "--diagnose", "0"});
  EXPECT_EQ(result.column("mips"), (Cells{{"long holds 64 bits, surely", "fail"},
                                          {"the benchmark library links", "pass"}}))
      << result.output;
}

TEST_F(SlowCMake, AToolchainFileInTheArgumentsAddsToTheTargets) {
  write("tools/own.cmake", "set(OWN own)\n");
  write_tests("add_test(NAME ${OWN}-${CMAKE_SYSTEM_PROCESSOR} COMMAND true)");
  for (const char* spelling :
       {"--toolchain tools/own.cmake", "-D CMAKE_TOOLCHAIN_FILE=tools/own.cmake",
        "-DCMAKE_TOOLCHAIN_FILE:FILEPATH=tools/own.cmake"}) {
    Strings arguments{"-t", "ppc64", "--"};
    append(arguments, words(spelling));
    EXPECT_EQ(run(arguments).status("own-ppc64", "ppc64"), "pass") << spelling;
  }
}

}  // namespace
}  // namespace archmatrix
