#include <fmt/core.h>

#include "harness/project/project.h"
#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

class Check : public Sandbox {
 protected:
  Check() {
    use_sample("storage");
    commit("first");
  }

  Invocation check(const std::string& targets, Strings arguments = {}) const {
    append(arguments, {"--base", base, "-t", targets});
    return with_report("check", arguments);
  }

  static Cells changes(const Invocation& result, const std::string& target) {
    Cells cells;
    for (const TestRow& test : result.matrix.tests) {
      cells[test.name] = test.results.at(target).change;
    }
    return cells;
  }

  void break_large_pages() const { edit("pool.c", "getpagesize()", "4096"); }
  void add_to_build(const std::string& text) const {
    write("CMakeLists.txt", read_file(project / "CMakeLists.txt") + text);
  }

  std::string base = "HEAD";
};

TEST_F(Check, TheBaseHasAllThatTheWorkTreeHas) {
  shell(R"(
mkdir ../beside empty; echo plain | tee ../beside/file secret > changed.secret; ln -s ../beside out
echo '*secret filter=code' > .gitattributes; echo good | tee by-argument > by-variable
git config filter.code.clean 'tr a-z A-Z'; git config filter.code.smudge 'tr A-Z a-z')");
  write_tests(R"(
add_test(NAME surroundings WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}/empty
         COMMAND sh -c "cat ../out/file ../*secret | grep -c plain | grep 3")
add_test(argument grep good ${NAMED})
add_test(variable sh -c "grep good $NAMED"))");
  commit("second");
  shell("echo bad | tee changed.secret by-argument > by-variable");
  environment["NAMED"] = project / "by-variable";
  const Invocation result = with_report("check", {"--base", base, "-t", "host", "--",
                                                  "-DNAMED=" + (project / "by-argument").string()});
  EXPECT_EQ(
      changes(result, "host"),
      (Cells{{"surroundings", "regressed"}, {"argument", "regressed"}, {"variable", "regressed"}}))
      << result.output;
}

TEST_F(Check, OnlyWholePathsIntoTheWorkTreeLeadIntoACheckout) {
  const StandIn stand_in{"/src", project};
  const std::string there = project;
  EXPECT_EQ(stand_in.redirect("-I/src -DA=/src/pool.c:/src"),
            "-I" + there + " -DA=" + there + "/pool.c:" + there);
  for (const char* other : {"/usr/src", "lib/src", "/src2", "/src/absent"}) {
    EXPECT_EQ(stand_in.redirect(other), other);
  }
}

TEST_F(Check, RunsATestWhoseFolderHasGone) {
  write("work/kept", "");
  write_tests("add_test(NAME t COMMAND true WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}/work)");
  commit("second");
  ASSERT_EQ(run({"-t", "host"}).exit_code, 0);
  shell("rm -r work");
  EXPECT_EQ(check("host").status("t", "host"), "not-run");
}

TEST_F(Check, BlamesAChangeForWhatItBrokeAloneAndTouchesNothing) {
  write("stashed", "");
  shell("git add stashed && git stash -q && echo staged > notes && git add notes");
  break_large_pages();
  const std::string snapshot = "find . -type f -exec sha256sum {} + | sort";
  const std::string before = shell(snapshot);
  const Invocation result = check("host,ppc64,mips");
  EXPECT_EQ(shell(snapshot), before);
  EXPECT_EQ(result.exit_code, 1) << result.output;
  EXPECT_EQ(changes(result, "ppc64"), (Cells{{"header", "still-failing"}, {"pool", "regressed"}}));
  EXPECT_EQ(changes(result, "mips"), (Cells{{"header", "still-failing"}, {"pool", ""}}));
  EXPECT_EQ(result.cell("pool", "ppc64").cause.value().kind, "page-size");

  // The base is known by now, and is not run again.
  edit("pool.c", "4096", "sysconf(_SC_PAGESIZE)");
  edit("header.c", "version != 3", "stored[0] != 3");
  const Invocation mended = check("host,ppc64,mips");
  EXPECT_EQ(mended.exit_code, 0) << mended.output;
  EXPECT_EQ(changes(mended, "ppc64"), (Cells{{"header", "fixed"}, {"pool", "unchanged"}}));
  EXPECT_THAT(mended.output, Not(HasSubstr("(base)")));
}

TEST_F(Check, AHarmlessPatchPassesAndAHarmfulOneDoesNot) {
  edit("pool.c", "4 * page", "8 * page");
  shell("git diff > ../harmless.patch");
  break_large_pages();
  shell("git diff | sed 's/$/\\r/' > ../harmful.patch && echo nonsense > pool.c");
  EXPECT_EQ(check("ppc64", {"--patch", "../harmless.patch"}).exit_code, 0);
  EXPECT_EQ(check("ppc64", {"--patch", "../harmful.patch", "--diagnose", "0"})
                .cell("pool", "ppc64")
                .change,
            "regressed");
  expect_refusal({"check", "--base", base, "--patch", "pool.c"}, "cannot apply");
}

TEST_F(Check, TellsNewRemovedAndNoLongerBuildingApart) {
  edit("CMakeLists.txt", "header pool", "header untracked");
  write("untracked.c", "int main(void) { return 0; }\n");
  Invocation result = check("host,mips");
  EXPECT_EQ(result.exit_code, 0) << result.output;
  EXPECT_EQ(changes(result, "mips"),
            (Cells{{"header", "still-failing"}, {"untracked", "new"}, {"pool", "removed"}}));
  EXPECT_THAT(result.output, HasSubstr("1 removed: pool"));

  write("untracked.c", "int main(void) { return 1; }\n");
  EXPECT_EQ(check("host").exit_code, 1);

  write("untracked.c", "int main(void) { return 0; }\n");
  write("header.c", "#include <emmintrin.h>\n" + read_file(project / "header.c"));
  result = check("mips", {"--diagnose", "0"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(result.cell("header", "mips").change, "regressed");

  add_to_build("nonsense(");
  EXPECT_EQ(changes(check("host"), "host"), (Cells{{"(build)", "regressed"}}));
}

TEST_F(Check, ATestThatNeedsAnEarlierOneIsNotExcused) {
  add_to_build(
      "add_test(writes touch made)\nadd_test(NAME reads COMMAND sh -c \"test -e made\")\n");
  commit("second");
  edit("CMakeLists.txt", "test -e made", "test -d made");
  EXPECT_EQ(check("host").cell("reads", "host").change, "regressed");
}

TEST_F(Check, WorksInASubfolderWithASubmodule) {
  shell(
      R"(mkdir ../library part && git mv *.c CMakeLists.txt part && cd ../library && git init -q &&
           echo '#define PAGE getpagesize()' > page.h && git add . && git commit -qm page)");
  shell("git -c protocol.file.allow=always submodule -q add \"$PWD/../library\" library");
  edit("part/pool.c", "getpagesize()", "PAGE");
  edit("part/pool.c", "int main", "#include \"../library/page.h\"\nint main");
  commit("second");
  write("library/page.h", "#define PAGE 4096\n");
  project /= "part";
  EXPECT_EQ(check("host-64k").cell("pool", "host-64k").change, "regressed");
}

TEST_F(Check, BisectionStepsOverACommitThatDoesNotBuild) {
  base = trim(shell("git rev-parse HEAD"));
  commit("harmless");
  add_to_build("nonsense(");
  commit("unbuildable");
  edit("CMakeLists.txt", "nonsense(", "");
  commit("mended");
  break_large_pages();
  commit("the culprit");
  commit("harmless again");
  const Invocation result = check("host-64k", {"--bisect"});
  EXPECT_THAT(result.output, testing::ContainsRegex("first bad commit: [0-9a-f]{40} the culprit"));
}

TEST_F(Check, FindsTheFaultyHunkAmongHarmlessOnes) {
  write("size.h", "enum { kUsualPage = 4096 };\n");
  write("pool.c", "#include \"size.h\"\n" + read_file(project / "pool.c") + "// The end.\n");
  edit("pool.c", "getpagesize()", "kUsualPage");
  write("header.c", "// Harmless.\n" + read_file(project / "header.c"));
  write("notes", "harmless");
  const Invocation result = check("host,host-64k");
  const Suspect first = result.cell("pool", "host-64k").cause.value().suspects.at(0);
  EXPECT_EQ(fmt::format("{}:{}\n", first.file, first.line),
            shell("grep -Hn kUsualPage pool.c | cut -d: -f1,2"));
  EXPECT_THAT(result.output, HasSubstr("(3 of the change's 6 hunks break it together)"));
}

TEST_F(Check, FindsSeparateFaultsAlsoInAFileThatMoved) {
  write("a.tap", "1..6\nok 1 a\nok 2 b\nok 3 c\nok 4 d\nok 5 e\nok 6 f\n");
  write_tests(
      "add_test(t sh -c \"! cat ${CMAKE_SOURCE_DIR}/a.tap | tee /dev/stderr | grep -q not\")");
  commit("second");
  shell(
      "mv a.tap b.tap && sed -i 's/^ok [25]/not &/' b.tap && sed -i s/a.tap/b.tap/ CMakeLists.txt");
  const Invocation result = check("host");
  std::set<std::string> places;
  for (const Suspect& suspect : result.cell("t", "host").cause.value().suspects) {
    places.insert(fmt::format("{}:{}", suspect.file, suspect.line));
  }
  EXPECT_THAT(places, testing::IsSupersetOf({"b.tap:3", "b.tap:6"})) << result.output;
}

TEST_F(Check, ARenameMakesNoFailureNewButAnotherOperandDoes) {
  write("t.c", R"(#include <assert.h>
int main(void) {
  int low = 0, high = 0, one = 1;
  assert(one == 1 + low + high);
  assert(low == 1);
})");
  write("broken.c", "int main(void) { return undeclared; }\n");
  write_tests("add_executable(t t.c)\nadd_test(t t)\nadd_executable(b broken.c)\nadd_test(b b)");
  commit("second");
  shell("sed -i s/low/least/ t.c && mv broken.c still-broken.c");
  edit("CMakeLists.txt", "broken.c", "still-broken.c");
  EXPECT_EQ(changes(check("host", {"--diagnose", "0"}), "host"),
            (Cells{{"t", "still-failing"}, {"b", "still-failing"}}));
  shell("git checkout t.c && sed -i 's/(low ==/(high ==/' t.c");
  EXPECT_EQ(check("host", {"--diagnose", "0"}).cell("t", "host").change, "regressed");
}

TEST_F(Check, WithNoTimeOnlyTheHunkOfTheCrashIsASuspect) {
  shell("touch a b c d");
  edit("pool.c", "int main(void) {", "int main(void) {\n  __builtin_trap();");
  const Invocation result = check("host", {"--diagnose", "0.001"});
  ASSERT_EQ(result.cell("pool", "host").cause.value().suspects.size(), 1U) << result.output;
  EXPECT_THAT(result.output, HasSubstr("(the test crashed in this hunk)"));
}

TEST_F(Check, AnOldBuildErrorOfTheBaseIsNotRemembered) {
  write("archmatrix.toml", fmt::format("test = \"cc -include '{}/late.h' pool.c && ./a.out\"\n",
                                       scratch.path().string()));
  commit("second");
  ASSERT_EQ(check("host", {"--diagnose", "0"}).status("test", "host"), "build-error");
  write("../late.h", "");
  EXPECT_NE(check("host").cell("test", "host").change, "fixed");
}

TEST_F(Check, LostCoverageIsToldAndMayFail) {
  add_to_build(R"(
add_test(wire sh -c "exit 0")
add_test(parts printf "1..3\\nok 1 a\\nok 2 b\\nok 3 c\\n")
set_tests_properties(wire PROPERTIES SKIP_RETURN_CODE 77))");
  commit("second");
  edit("CMakeLists.txt", "exit 0", "exit 77");
  edit("CMakeLists.txt", "1..3", "1..2");
  edit("CMakeLists.txt", R"(b\\nok 3 c)", "b # SKIP");
  const Invocation result = check("host");
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.output, HasSubstr("2 newly skipped: wire; parts::b\n1 removed: parts::c\n"));
  EXPECT_EQ(check("host", {"--fail-on-lost-coverage"}).exit_code, 1);
}

TEST_F(Check, AKnownFailureDoesNotExcuseANewOne) {
  write("archmatrix.toml", "[[known_failure]]\ntest = 'header'\nreason = 'byte order'\n");
  commit("second");
  EXPECT_EQ(check("mips").exit_code, 0);
  write("header.c",
        read_file(project / "header.c") +
            "__attribute__((constructor)) static void early(void) { __builtin_trap(); }\n");
  EXPECT_EQ(check("mips", {"--diagnose", "0"}).status("header", "mips"), "crash");
  edit("archmatrix.toml", "byte order", "byte order, and a trap");
  EXPECT_EQ(check("mips").status("header", "mips"), "xfail");
  write("header.c", "#include <emmintrin.h>\n");
  EXPECT_EQ(check("mips", {"--diagnose", "0"}).exit_code, 1);
}

TEST_F(Check, RefusesABaseThatIsNotThere) {
  expect_refusal({"check", "--base", "no-such-branch"}, "'no-such-branch' is not a commit");
}

}  // namespace
}  // namespace archmatrix
