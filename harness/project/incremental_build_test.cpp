#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

class Rebuilding : public Sandbox {
 protected:
  Cells verdicts(Strings arguments = {}) const {
    arguments.insert(arguments.begin(), {"-t", "host", "--diagnose", "0"});
    return run(arguments).column("host");
  }

  std::string verdict() const { return verdicts().begin()->second; }

  // A test prints each file's inode and time, which stay as they are until it is made again.
  Cells stamps(const Strings& arguments = {}) const {
    Strings all{"-t", "host"};
    append(all, arguments);
    Cells files;
    for (const std::string& line : lines(run(all).log("stamps", "host"))) {
      files[fs::path(words(line).at(0)).filename()] = line;
    }
    return files;
  }

  static Strings remade(const Cells& before, const Cells& after) {
    Strings names;
    for (const auto& [name, stamp] : after) {
      if (before.at(name) != stamp) {
        names.push_back(name);
      }
    }
    return names;
  }

  void write_returning(const fs::path& file, const std::string& opening,
                       const std::string& value) const {
    write(file, opening + "\nint main(void) { return " + value + "; }\n");
  }
};

TEST_F(Rebuilding, KeepsAllThatAnEditDoesNotReach) {
  write_returning("src/a.c", "#include \"a.h\"", "A");
  write("src/a.h", "#define A 0\n");
  write_returning("src/b.c", "", "0");
  write_tests(R"(
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
add_executable(a src/a.c)
add_executable(b src/b.c)
add_test(NAME stamps COMMAND stat -c "%n %i %z" a b build.ninja))");
  const Cells first = stamps();
  EXPECT_THAT(remade(first, stamps()), IsEmpty());
  write("src/a.h", "#define A 1\n");
  const Cells second = stamps();
  EXPECT_THAT(remade(first, second), ElementsAre("a"));
  EXPECT_THAT(remade(second, stamps({"--clean"})), ElementsAre("a", "b", "build.ninja"));
}

TEST_F(Rebuilding, AConfigurationThatReadsTheTimeOfDayIsNotKept) {
  for (const std::string format : {"\"%Y-%m-%d\" UTC", "%s", "", "${format}"}) {
    write_tests("string(TIMESTAMP year %Y)\nSTRING(\n  TIMESTAMP now " + format +
                ")\nadd_test(NAME stamps COMMAND stat -c \"%n %i %z\" build.ninja)");
    const Cells first = stamps();
    EXPECT_EQ(remade(first, stamps()).empty(), mentions(format, "%d")) << format;
  }
}

TEST_F(Rebuilding, AnObjectIsUsedAgainUnlessTheRunIsClean) {
  // The constant is new each time that the compiler really runs.
  write("archmatrix.toml", "[target.host]\ncc = './random-gcc'\ncxx = 'g++'");
  write("random-gcc", "#!/bin/bash\nexec /usr/bin/gcc -DLUCK=$RANDOM$RANDOM.0 \"$@\"\n");
  shell("chmod +x random-gcc");
  write("t.c", "#include <stdio.h>\nint main(void) { printf(\"%f\\n\", LUCK); }\n");
  write("Makefile", "t: t.c\ncheck: t\n\t@./t\n");
  const auto luck = [&](const Strings& arguments) {
    return run(arguments).log("make check", "host");
  };
  const std::string first = luck({"-t", "host"});
  write("Makefile", read_file(project / "Makefile") + "# a comment\n");
  EXPECT_EQ(luck({"-t", "host"}), first);
  EXPECT_NE(luck({"-t", "host", "--clean"}), first);
}

TEST_F(Rebuilding, AnObjectThatHoldsTheTimeIsMadeEachTime) {
  write("t.c", "#include <stdio.h>\nint main(void) { puts(__TIME__); }\n");
  const std::string first = run({"t.c", "-t", "host"}).log("t", "host");
  shell("sleep 1");
  EXPECT_NE(run({"t.c", "-t", "host"}).log("t", "host"), first);
}

TEST_F(Rebuilding, ALooseFileMayBeReplacedByAnOlderOne) {
  write_returning("t.c", "", "0");
  EXPECT_EQ(verdicts({"t.c"}), (Cells{{"t", "pass"}}));
  shell("cp -p t.c ../t.c; sed -i s/0/1/ t.c; touch -r ../t.c t.c");
  EXPECT_EQ(verdicts({"t.c"}), (Cells{{"t", "fail"}}));
}

TEST_F(Rebuilding, ACommandThatAlwaysRunsMeetsNoneOfItsLeftovers) {
  write_returning("t.c", "", "0");
  write_tests(R"(
add_executable(t t.c)
add_custom_target(counts ALL COMMAND sh -c "echo >> count" VERBATIM)
add_custom_target(makes ALL COMMAND mkdir folder)
add_test(NAME once COMMAND sh -c "test `wc -l < count` = 1"))");
  for (const std::string comment : {"// a", "// b", "// c"}) {
    write_returning("t.c", comment, "0");
    EXPECT_EQ(verdicts(), (Cells{{"once", "pass"}})) << comment;
  }
}

TEST_F(Rebuilding, AGeneratorMayBeginOrCeaseToWriteAFileThatItDoesNotDeclare) {
  write_returning("t.c", "#include <value.h>", "VALUE");
  write("include/value.h", "#define VALUE 0\n");
  write("generate", "");
  write_tests(R"(
add_custom_command(OUTPUT done COMMAND sh ${CMAKE_SOURCE_DIR}/generate COMMAND touch done)
add_custom_target(generated DEPENDS done)
add_executable(t t.c)
add_dependencies(t generated)
target_include_directories(t PRIVATE ${CMAKE_BINARY_DIR} include)
add_test(t t))");
  EXPECT_EQ(verdict(), "pass");
  write("generate", "echo '#define VALUE 1' > value.h");
  EXPECT_EQ(verdict(), "fail");
  write("generate", "");
  EXPECT_EQ(verdict(), "pass");
}

TEST_F(Rebuilding, ANewHeaderMayShadowAnOldOne) {
  write("second/code.h", "#define CODE 0\n");
  write("first/other.h", "");
  write_returning("t.c", "#include <code.h>", "CODE");
  write("Makefile", "CFLAGS = -Ifirst -Isecond\nt:\ncheck: t\n\t./t\n");
  EXPECT_EQ(verdict(), "pass");
  write("first/code.h", "#define CODE 1\n");
  EXPECT_EQ(verdict(), "fail");
}

TEST_F(Rebuilding, TwinHeadersAreOneOnlyWhileTheirTimesAgree) {
  shell("echo '#pragma once\nint zero = 0;' | tee a.h > b.h; touch -d 2020-01-01 a.h b.h");
  write_returning("t.c", "#include \"a.h\"\n#include \"b.h\"", "zero");
  write_tests("add_executable(t t.c)\nadd_test(t t)");
  EXPECT_EQ(verdict(), "pass");
  shell("touch b.h");
  EXPECT_EQ(verdict(), "build-error");
}

TEST_F(Rebuilding, AHeaderThatComesTooLateFailsItsProgramAsInACleanBuild) {
  write_returning("t.c", "", "0");
  write_tests(R"(add_executable(t t.c)
target_include_directories(t PRIVATE ${CMAKE_BINARY_DIR})
add_test(t t)
add_custom_command(OUTPUT late.h COMMAND touch late.h DEPENDS t)
add_custom_target(late ALL DEPENDS late.h))");
  EXPECT_EQ(verdict(), "pass");
  write_returning("t.c", "#include <late.h>", "0");
  EXPECT_EQ(verdicts(), (Cells{{"t", "build-error"}}));
}

TEST_F(Rebuilding, AnAnswerInCMakesCacheIsAskedAgain) {
  write("probe.c", "int main(void) { return 0; }\n");
  write_tests(R"(
include(CheckCSourceCompiles)
check_c_source_compiles("#include \"${CMAKE_SOURCE_DIR}/probe.c\"" WORKS)
add_test(NAME works COMMAND test "x${WORKS}" = x1))");
  EXPECT_EQ(verdict(), "pass");
  write("probe.c", "nonsense\n");
  EXPECT_EQ(verdict(), "fail");
}

TEST_F(Rebuilding, AConfigurationMayRestOnAFilesSize) {
  write("data", "1");
  write_tests("file(SIZE ${CMAKE_SOURCE_DIR}/data size)\nadd_test(small test ${size} = 1)");
  EXPECT_EQ(verdict(), "pass");
  write("data", "12");
  EXPECT_EQ(verdict(), "fail");
}

TEST_F(Rebuilding, ANewTagReachesABuildThatAsksGit) {
  write("Makefile", "version:\n\tgit describe --tags > version\ncheck:\n\tgrep v1 version\n");
  commit("first");
  shell("git tag v1");
  EXPECT_EQ(verdict(), "pass");
  shell("git tag -d v1; git tag v2");
  EXPECT_EQ(verdict(), "fail");
}

TEST_F(Rebuilding, WhatATestChangesInTheTreeIsPutBack) {
  write_returning("t.c", "", "0");
  write("source", "1\n");
  write_tests(R"(
add_executable(t t.c)
file(WRITE ${CMAKE_BINARY_DIR}/configured "1\n")
add_custom_command(OUTPUT built COMMAND sh -c "echo 1 > built" VERBATIM)
add_custom_target(data ALL DEPENDS built)
add_test(NAME spoils COMMAND sh -ec "./t; test ! -e stray; rm t; touch stray
  for file in configured built \"$0\"; do grep 1 \"$file\"; echo 2 > \"$file\"; done"
  ${CMAKE_SOURCE_DIR}/source))");
  EXPECT_EQ(verdict(), "pass");
  EXPECT_EQ(verdict(), "pass");
}

TEST_F(Rebuilding, APrecompiledHeaderIsNotUsedWhereTheProjectShadowsAPartOfIt) {
  write("t.cpp", "#include <gtest/gtest.h>\n#ifdef OWN\n#error\n#endif\nTEST(A, B) {}\n");
  write("include/.keep", "");
  write("Makefile",
        "t:\n\tc++ -Iinclude -c t.cpp && c++ t.o -lgtest -lgtest_main -o t\ncheck: t\n\t./t\n");
  EXPECT_EQ(verdict(), "pass");
  write("include/unistd.h", "#define OWN\n#include_next <unistd.h>\n");
  EXPECT_EQ(verdict(), "build-error");
}

// A process can have only one watcher, so the inner run has none.
TEST_F(Rebuilding, WithoutTheWatcherEveryBuildIsACleanOne) {
  const fs::path inner = scratch.path() / "inner";
  write_file(inner / "Makefile", "made:\n\tcat " + (scratch.path() / "outside").string() +
                                     " > made\ncheck:\n\tgrep 1 made\n");
  const std::string inner_run = "archmatrix run " + inner.string() + " -t host --diagnose 0";
  write("archmatrix.toml", "test = '''export ARCHMATRIX_PROFILE=; cd " + scratch.path().string() +
                               "\necho 1 > outside; " + inner_run + "\necho 2 > outside; ! " +
                               inner_run + "'''");
  EXPECT_EQ(verdict(), "pass");
}

}  // namespace
}  // namespace archmatrix
