// `check` in every kind of clone, and with every kind of patch.
#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

// A test for each tests/*.txt, which passes if the file says "good".
class Clones : public Sandbox {
 protected:
  Clones() {
    write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
project(p NONE)
enable_testing()
file(GLOB_RECURSE all tests/*.txt)
foreach(file ${all})
  get_filename_component(name ${file} NAME_WE)
  add_test(${name} grep good ${file})
endforeach())");
    write("tests/a.txt", "good\n");
    environment["GIT_ALLOW_PROTOCOL"] = "file";
  }

  Invocation check(Strings arguments) const {
    append(arguments, {"-t", "host"});
    return with_report("check", arguments);
  }

  void enter_clone(const std::string& options) {
    shell("git config uploadpack.allowFilter true; git clone -q " + options +
          " \"file://$PWD\" ../clone");
    project = scratch.path() / "clone";
  }

  // `main` has mended b since the branch, which is checked out, left it.
  void fall_behind() const {
    write("tests/b.txt", "bad\n");
    commit("first");
    shell("git branch -M main && git branch topic && echo good > tests/b.txt");
    commit("mend");
    shell("git checkout -q topic");
    commit("harmless");
    commit("harmless too");
  }
};

TEST_F(Clones, APartialCloneGainsNoObjects) {
  commit("first");
  write("tests/a.txt", "bad\n");
  commit("second");
  for (const std::string filter : {"blob:none", "tree:0"}) {
    const fs::path origin = project;
    enter_clone("--filter=" + filter);
    const std::string before = shell("find .git -type f | sort");
    const Result broken = check({"--base", "HEAD^"}).cell("a", "host");
    EXPECT_EQ(broken.change, "regressed") << filter;
    EXPECT_EQ(broken.cause.value().suspects.at(0).file, "tests/a.txt");
    EXPECT_EQ(shell("find .git -type f | sort"), before);
    remove_tree(std::exchange(project, origin));
  }
}

TEST_F(Clones, Sha256) {
  shell("git init -q --object-format=sha256");
  commit("first");
  write("tests/a.txt", "bad\n");
  EXPECT_EQ(check({"--base", "HEAD"}).cell("a", "host").change, "regressed");
}

TEST_F(Clones, ABranchThatIsBehindIsNotBlamedForAFixThatItLacks) {
  fall_behind();
  EXPECT_EQ(check({"--base", "main"}).cell("b", "host").change, "still-failing");
  EXPECT_EQ(check({"--base", "main", "--exact-base"}).cell("b", "host").change, "regressed");
}

TEST_F(Clones, AShallowCloneSaysWhatItLacks) {
  fall_behind();
  enter_clone("--depth 1");
  expect_refusal({"check", "--base", "origin/main"},
                 "`git fetch --unshallow origin main:refs/remotes/origin/main`");
  shell("git fetch -q --depth 1 origin main:refs/remotes/origin/main");
  expect_refusal({"check", "--base", "origin/main", "-t", "host"}, "`git fetch --unshallow`");
  shell("git fetch -q --unshallow");
  EXPECT_EQ(check({"--base", "origin/main"}).exit_code, 0);
}

TEST_F(Clones, AShallowCloneKnowsItsParent) {
  commit("first");
  shell("git branch old && echo bad > tests/a.txt");
  commit("second");
  enter_clone("--depth 1 --no-single-branch");
  EXPECT_EQ(check({"--base", "origin/old"}).exit_code, 1);
}

TEST_F(Clones, ASubmoduleMayMoveToAnotherFolderOrCommit) {
  shell(
      R"(git init -q ../library; cd ../library; echo good > s.txt; git add .; git commit -qm good)");
  shell(R"(git init -q; git submodule -q add --name lib "$PWD/../library" tests/old)");
  commit("first");
  shell("cd tests/old; echo bad > s.txt; git commit -qam bad");
  shell("git diff > ../moves.patch");
  EXPECT_EQ(check({"--base", "HEAD", "--patch", "../moves.patch"}).cell("s", "host").change,
            "regressed");
  const Result moved_on = check({"--base", "HEAD"}).cell("s", "host");
  EXPECT_EQ(moved_on.cause.value().suspects.at(0).file, "tests/old/s.txt");
  shell("git mv tests/old tests/new");
  EXPECT_EQ(check({"--base", "HEAD"}).cell("s", "host").change, "regressed");
}

TEST_F(Clones, APatchMayComeFromGitOrDiffAtAnyLevel) {
  commit("first");
  const std::string adds = "echo bad > tests/n.txt; git add -A; ";
  const std::pair<std::string, std::string> table[] = {
      {"n", adds + "git diff --cached --no-prefix"},
      {"n", adds + "git diff --cached"},
      {"a", "echo bad > tests/a.txt; git diff -U0"},
      {"n", "echo bad > tests/n.txt; diff -u /dev/null tests/n.txt"},
      {"n", "mkdir x y; cp -r tests x; cp -r tests y; echo bad > y/tests/n.txt; diff -ruN x y"},
      {"a",
       "cp tests/a.txt tests/a.txt.orig; echo bad > tests/a.txt; diff -u tests/a.txt.orig "
       "tests/a.txt"},
      {"a",
       "mkdir -p x/p y/p/tests; cp -r tests x/p; echo bad > y/p/tests/a.txt; diff -u "
       "x/p/tests/a.txt y/p/tests/a.txt"}};
  for (const auto& [test, script] : table) {
    shell("(" + script + ") > ../change.patch || true; git reset -q --hard; git clean -fdq");
    const Invocation result =
        check({"--base", "HEAD", "--diagnose", "0", "--patch", "../change.patch"});
    EXPECT_EQ(result.exit_code, 1) << script << result.output;
    EXPECT_EQ(result.status(test, "host"), "fail") << script;
  }
  shell("mkdir x y; echo 1 > x/f; echo 2 | tee y/f > y/g; diff -ru x y > ../change.patch || true");
  expect_refusal({"check", "--base", "HEAD", "--patch", "../change.patch"}, "`diff -ruN`");
}

}  // namespace
}  // namespace archmatrix
