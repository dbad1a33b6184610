// CTest, Meson, Automake and make decide what is built, what runs and what passes.
#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

class OwnRunner : public Sandbox {
 protected:
  OwnRunner() {
    write("ok.c", "int main(void) { return 0; }\n");
    write("bad.c", "int main(void) { return 1; }\n");
    write("little.c", "int main(void) { int one = 1; return !*(char*)&one; }\n");
  }

  Cells column(const std::string& target = "host", Strings arguments = {}) const {
    arguments.insert(arguments.begin(), {"-t", target, "--diagnose", "0"});
    const Invocation result = run(arguments);
    output = result.output;
    return result.column(target);
  }

  void write_automake(const std::string& rules, const std::string& more_files = "") const {
    write("configure.ac",
          "AC_INIT([p], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\n"
          "AC_CONFIG_FILES([Makefile " +
              more_files + "])\nAC_OUTPUT\n");
    write("Makefile.am", rules);
  }

  mutable std::string output;
};

TEST_F(OwnRunner, CTestsHooksRunAroundEveryRunAndCanFailIt) {
  const auto with_hooks = [&](const std::string& before, const std::string& after) {
    write_tests(
        "add_test(needs test -e prepared)\nfile(WRITE ${CMAKE_BINARY_DIR}/CTestCustom.cmake [["
        "set(CTEST_CUSTOM_PRE_TEST \"" +
        before + "\")\nset(CTEST_CUSTOM_POST_TEST \"" + after +
        "\")\nset(CTEST_CUSTOM_TESTS_IGNORE ignored)]])\nadd_test(ignored false)");
    return column();
  };
  EXPECT_EQ(with_hooks("mkdir prepared", "true"), (Cells{{"needs", "pass"}})) << output;
  EXPECT_EQ(column(), (Cells{{"needs", "pass"}}));
  EXPECT_EQ(with_hooks("mkdir prepared", "test ! -e prepared"),
            (Cells{{"needs", "pass"}, {"(CTEST_CUSTOM_POST_TEST)", "fail"}}));
  EXPECT_EQ(with_hooks("false", "true"),
            (Cells{{"needs", "not-run"}, {"(CTEST_CUSTOM_PRE_TEST)", "fail"}}));
}

TEST_F(OwnRunner, CTestsFoldersBytesAndResourcesHold) {
  write("resources.json",
        R"({"version": {"major": 1, "minor": 0}, "local": [{"cards": [{"id": "x"}]}]})");
  write_tests(R"(
set(CTEST_RESOURCE_SPEC_FILE ${CMAKE_SOURCE_DIR}/resources.json)
file(WRITE ${CMAKE_BINARY_DIR}/data/here "")
add_test(NAME relative COMMAND test -e here WORKING_DIRECTORY data)
add_test(NAME resource COMMAND printenv CTEST_RESOURCE_GROUP_0_CARDS)
set_tests_properties(resource PROPERTIES RESOURCE_GROUPS cards:1 OWN_NOTE anything)
add_test(NAME bytes COMMAND sh -c "printf %s \"$0$WORD\" | od -An -tx1" ")"
              "\xe9\x01;\xc3\xa9"
              R"(")
set_tests_properties(bytes PROPERTIES ENVIRONMENT WORD=)"
              "\xff"
              R"( PASS_REGULAR_EXPRESSION "e9 01 3b c3 a9 ff"))");
  EXPECT_EQ(column(), (Cells{{"relative", "pass"}, {"resource", "pass"}, {"bytes", "pass"}}))
      << output;
}

TEST_F(OwnRunner, ForcedColoursLoseNoTest) {
  environment["CLICOLOR_FORCE"] = "1";
  write("bad.c", "nonsense\n");
  write_tests(
      "add_compile_options(-fdiagnostics-color=always)\nadd_executable(ok ok.c)\n"
      "add_executable(bad bad.c)\nadd_test(NAME ok COMMAND ok)\nadd_test(NAME bad COMMAND bad)");
  EXPECT_EQ(column(), (Cells{{"ok", "pass"}, {"bad", "build-error"}})) << output;
}

TEST_F(OwnRunner, MesonBuildsNativelyWithItsOwnDefaults) {
  write("asserts.c", "#include <assert.h>\nint main(void) { assert(0); }\n");
  write("meson.build", R"(project('p', 'c', default_options: ['b_ndebug=if-release'])
assert(host_machine.endian() == 'big' and build_machine.cpu_family() == 'mips')
assert(get_option('buildtype') == 'debug')
test('asserts', executable('asserts', 'asserts.c'))
if not meson.is_cross_build()
  test('native', executable('little', 'little.c', native: true))
endif
)");
  EXPECT_EQ(column("mips"), (Cells{{"asserts", "crash"}, {"native", "fail"}})) << output;
}

TEST_F(OwnRunner, MesonsDefaultSetupHoldsAndAnyNameWorks) {
  write("meson.build", R"(project('My project+', 'c')
add_test_setup('usual', is_default: true, exclude_suites: ['failing'], timeout_multiplier: 20, env: ['A=b'])
ok = executable('ok', 'ok.c')
bad = executable('bad', 'bad.c')
test('excluded', bad, suite: 'failing')
test('slow', find_program('sleep'), args: '1.2', timeout: 1)
test('set up', find_program('printenv'), args: 'A')
test('*', ok)
test('twice', ok)
test('twice', bad)
)");
  EXPECT_EQ(column(), (Cells{{"slow", "pass"},
                             {"set up", "pass"},
                             {"*", "pass"},
                             {"twice", "pass"},
                             {"twice #2", "fail"}}))
      << output;
}

TEST_F(OwnRunner, AllThatAutomakesCheckReachesIsATest) {
  environment["AM_COLOR_TESTS"] = "always";
  write_automake(R"(SUBDIRS = serial by_hand own
check_PROGRAMS = ok bad
TESTS = second.test first.test ok
second.log: first.log
check: regress
regress: bad
	./bad
check-am: prepare
prepare:
	touch prepared
check-local:
	./ok
)",
                 "serial/Makefile own/Makefile");
  write("first.test", "#!/bin/sh\ntest -e prepared && mkdir once\n");
  write("second.test", "#!/bin/sh\ntest -e once\n");
  write("serial/Makefile.am", "AUTOMAKE_OPTIONS = serial-tests\nTESTS = noisy skips\n");
  write("serial/noisy", "#!/bin/sh\necho 'FAIL: as it should'\n");
  write("serial/skips", "#!/bin/sh\nexit 77\n");
  write("by_hand/Makefile", "all:\ncheck:\n\tfalse\n");
  write("own/Makefile.am", "TESTS = told\ncheck: export WORD = set\n");
  write("own/told", "#!/bin/sh\nprintenv WORD\n");
  shell("chmod +x *.test serial/noisy serial/skips own/told");
  EXPECT_EQ(column(), (Cells{{"serial/noisy", "pass"},
                             {"serial/skips", "skip"},
                             {"by_hand/make check", "fail"},
                             {"own/make check", "pass"},
                             {"prepare", "pass"},
                             {"second.test", "pass"},
                             {"first.test", "pass"},
                             {"ok", "pass"},
                             {"check-local", "pass"},
                             {"regress", "fail"}}))
      << output;
}

TEST_F(OwnRunner, WhatAnAutomakeFolderPassesDownArrives) {
  write_automake("SUBDIRS = sub\nAM_MAKEFLAGS = MORE='-DCODE=0 -g'\nexport WORD = two words\n",
                 "sub/Makefile");
  write("sub/Makefile.am", "AM_CPPFLAGS = $(MORE)\ncheck_PROGRAMS = code\nTESTS = code told\n");
  write("sub/code.c", "int main(void) { return CODE; }\n");
  write("sub/told", "#!/bin/sh\ntest \"$WORD, $MORE\" = 'two words, -DCODE=0 -g'\n");
  shell("chmod +x sub/told");
  EXPECT_EQ(column(), (Cells{{"sub/code", "pass"}, {"sub/told", "pass"}})) << output;
}

TEST_F(OwnRunner, ALooseFilesFlagsAreRelativeToTheCurrentFolder) {
  write("include/code.h", "#define CODE 0\n");
  write("tests/code.c", "int main(void) { return CODE; }\n#include <more.h>\n");
  write("other/more.h", "");
  EXPECT_EQ(column("host", {"tests/code.c", "--", "-Iother", "-include", "include/code.h"}),
            (Cells{{"code", "pass"}}));
}

TEST_F(OwnRunner, ACheckThatIsOnlyDeclaredPhonyIsNotTheTest) {
  write("Makefile", "all: bad\ntest: bad\n\t./bad\n.PHONY: all check test\n");
  EXPECT_EQ(column(), (Cells{{"make test", "fail"}}));
}

TEST_F(OwnRunner, TheDefaultOptimisationIsShownAndFailsNoBuild) {
  write("name.c",
        "#include <string.h>\nchar name[16];\n"
        "int main(int count, char** words) { strncpy(name, words[0], sizeof name); }\n");
  write("optimised.c", "int main(void) {\n#ifndef __OPTIMIZE__\nreturn 1;\n#endif\n}\n");
  write("Makefile",
        "CFLAGS = -Wall -Werror\nall:\ncheck: name optimised\n\t./name && ./optimised\n");
  const Invocation result = run({"-t", "host"});
  EXPECT_EQ(result.exit_code, 0) << result.output;
  EXPECT_THAT(result.log("make check", "host"),
              testing::ContainsRegex("cc .*-O2 -Wall.*optimised.c"));
}

TEST_F(OwnRunner, AChosenCompilerHoldsOrIsRefused) {
  write("clang.c", "int main(void) {\n#ifndef __clang__\nreturn 1;\n#endif\n}\n");
  const std::string tests = "add_executable(t clang.c)\nadd_test(clang t)\n";
  const Cells with_clang{{"clang", "pass"}};
  write_tests(tests);
  EXPECT_EQ(column("armv7", {"--", "-DCMAKE_C_COMPILER=clang"}), with_clang) << output;
  environment["CC"] = "ccache clang";
  EXPECT_EQ(column("armv7"), with_clang) << output;
  environment["CC"] = "/usr/bin/gcc";
  EXPECT_EQ(column("armv7"), (Cells{{"clang", "fail"}})) << output;
  environment["CC"] = "icx";
  expect_refusal({"run", "-t", "armv7"}, "cannot build for armv7");
  environment.erase("CC");
  edit("CMakeLists.txt", "project(", "set(CMAKE_C_COMPILER clang)\nproject(");
  EXPECT_EQ(column(), with_clang) << output;
  expect_refusal({"run", "-t", "armv7"}, "cannot build for armv7 with clang");
}

TEST_F(OwnRunner, SettingsFromAPipeAreRefused) {
  EXPECT_THAT(shell("echo \"test = 'false'\" | archmatrix run ok.c --config /dev/stdin || echo $?"),
              HasSubstr("is a pipe or a device\n2"));
}

}  // namespace
}  // namespace archmatrix
