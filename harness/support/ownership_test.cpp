// archmatrix changes and removes only what it made.
#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

class Ownership : public Sandbox {
 protected:
  Ownership() { write("a.c", "int main(void) { return 0; }\n"); }

  fs::path use_own_cache() { return environment["ARCHMATRIX_CACHE"] = scratch.path() / "cache"; }

  const Strings run_on_host{"run", "a.c", "-t", "host"};
};

TEST_F(Ownership, AFolderOfTheUsersIsRefusedAsACache) {
  const fs::path cache = use_own_cache();
  write_file(cache / "work/thesis/chapters/one", "precious");
  expect_refusal(run_on_host, "is not archmatrix's cache");
  EXPECT_EQ(shell("cd ../cache && find . | sort"),
            ".\n./work\n./work/thesis\n./work/thesis/chapters\n./work/thesis/chapters/one\n");
}

TEST_F(Ownership, EvictionLeavesWhatTheUserPutsInTheCache) {
  const fs::path cache = use_own_cache();
  ASSERT_EQ(archmatrix(run_on_host).exit_code, 0);
  write_file(cache / "work/thesis/data/one", "precious");
  write_file(cache / "work/thesis/data.lock", "");
  write_file(cache / "sources/mine/one", "precious");
  environment["ARCHMATRIX_CACHE_LIMIT"] = "1K";
  ASSERT_EQ(archmatrix(run_on_host).exit_code, 0);
  EXPECT_THAT(entries_of(cache / "toolchains"), IsEmpty());
  EXPECT_EQ(read_file(cache / "work/thesis/data/one"), "precious");
  EXPECT_EQ(read_file(cache / "sources/mine/one"), "precious");
}

TEST_F(Ownership, TheFirstReleasesCacheIsTakenOverWithoutTheUsersFilesInIt) {
  const fs::path cache = use_own_cache();
  const fs::path tree = cache / "work/old-0123456789ab/host-abcdef";
  write_file(tree / "source/a.c", "");
  write_file(tree.native() + ".lock", "");
  write_file(cache / "sources/mine/one", "precious");
  write_file(cache / "sources/mine.size", "8");
  fs::create_symlink("12345", cache / "incarnation");
  ASSERT_EQ(archmatrix(run_on_host).exit_code, 0);
  EXPECT_EQ(fs::status(tree).permissions(), fs::perms::owner_all);
  environment["ARCHMATRIX_CACHE_LIMIT"] = "1K";
  ASSERT_EQ(archmatrix(run_on_host).exit_code, 0);
  EXPECT_FALSE(fs::exists(tree));
  EXPECT_TRUE(fs::exists(cache / "sources/mine/one"));
}

TEST_F(Ownership, NoOtherUserCanReadAFileOfTheProjectInTheCache) {
  use_own_cache();
  write_tests("add_test(NAME tells COMMAND cat ${CMAKE_SOURCE_DIR}/secret)");
  write("secret", "hunter2");
  commit("first");
  write("secret", "hunter2 again");
  shell("mkdir -m 755 ../cache && umask 022 && archmatrix check --base HEAD -t host --fixed");
  EXPECT_THAT(shell("grep -rl hunter2 ../cache"), HasSubstr("/reports/"));
  EXPECT_EQ(shell("find ../cache -type d -perm 700 -prune -o -type f -exec grep -l hunter2 {} \\;"),
            "");
}

TEST_F(Ownership, AReportReplacesOnlyAReport) {
  for (const std::string name : {"index.html", "summary.md", "junit.xml", "matrix.json"}) {
    ASSERT_EQ(archmatrix({"run", "a.c", "-t", "host", "--out", "docs"}).exit_code, 0) << name;
    write("docs/" + name, "{\"precious\": true}");
    expect_refusal({"run", "a.c", "-t", "host", "--out", "docs"}, "would replace docs/" + name);
    EXPECT_THAT(read_file(project / "docs" / name), HasSubstr("precious"));
    fs::remove(project / "docs" / name);
  }
}

TEST_F(Ownership, AReportAmongTheSourcesHidesNoneOfThem) {
  write("tests/fails.sh", "exit 1\n");
  write_tests(R"(
add_test(NAME plain COMMAND true)
add_test(NAME sees_no_report COMMAND test ! -e ${CMAKE_SOURCE_DIR}/tests/index.html)
file(GLOB scripts tests/*.sh)
foreach(script ${scripts})
  add_test(NAME script COMMAND sh ${script})
endforeach())");
  archmatrix({"run", "-t", "host", "--out", "tests", "--diagnose", "0"});
  EXPECT_EQ(run({"-t", "host", "--diagnose", "0"}).column("host"),
            (Cells{{"plain", "pass"}, {"sees_no_report", "pass"}, {"script", "fail"}}));
}

TEST_F(Ownership, ASegmentWhoseNameHasPassedToAnotherIsLeft) {
  const std::string name = scratch.path().filename();
  write("tidy.c", R"(#include <fcntl.h>
#include <semaphore.h>
#include <sys/mman.h>
int main(int count, char** arguments) {
  return shm_open(arguments[1], O_CREAT, 0600) < 0 || !sem_open(arguments[1], O_CREAT, 0600, 0) ||
         shm_unlink(arguments[1]) || sem_unlink(arguments[1]);
})");
  write_tests("add_executable(tidy tidy.c)\nadd_test(tidy tidy /" + name +
              ")\nadd_test(other touch /dev/shm/" + name + " /dev/shm/sem." + name + ")");
  EXPECT_EQ(run({"-t", "mips"}).status("tidy", "mips"), "pass");
  EXPECT_TRUE(fs::remove("/dev/shm/" + name));
  EXPECT_TRUE(fs::remove("/dev/shm/sem." + name));
}

TEST_F(Ownership, ATemporaryFolderIsNotOursByItsName) {
  write_file(scratch.path() / "t/archmatrix-notes/one", "precious");
  write_file(scratch.path() / "t/archmatrix-notes.owner", "me");
  environment["TMPDIR"] = scratch.path() / "t";
  ASSERT_EQ(archmatrix(run_on_host).exit_code, 0);
  EXPECT_TRUE(fs::exists(scratch.path() / "t/archmatrix-notes/one"));
}

}  // namespace
}  // namespace archmatrix
