#include <fmt/core.h>

#include <csignal>
#include <random>

#include "harness/run/session.h"
#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

class Stress : public Sandbox {
 protected:
  // A cache that the test may ruin, with a sample that passes on the host and fails on host-64k.
  void use_own_cache() {
    environment["ARCHMATRIX_CACHE"] = cache();
    use_sample("storage");
    edit("pool.c", "getpagesize()", "4096");
  }

  fs::path cache() const { return scratch.path() / "cache"; }

  void expect_right_verdicts() const {
    const Invocation result = run({"-t", "host,host-64k", "--diagnose", "0"});
    EXPECT_EQ(result.column("host"), (Cells{{"header", "pass"}, {"pool", "pass"}}))
        << result.output;
    EXPECT_EQ(result.column("host-64k"), (Cells{{"header", "pass"}, {"pool", "fail"}}))
        << result.output;
  }

  bool is_alive(const std::string& pid_file) const {
    return fs::exists("/proc/" + trim(read_file(scratch.path() / pid_file)));
  }
};

TEST_F(Stress, ASignalEndsEverythingAndLeavesAPartialReport) {
  const std::string segment = scratch.path().filename();
  write("stubborn.c", R"(
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
int main(int count, char** arguments) {
  signal(SIGTERM, SIG_IGN);
  shm_open(arguments[1], O_CREAT, 0600);
  if (fork() == 0 && setsid() > 0) dprintf(creat(arguments[2], 0600), "%d", getpid());
  pause();
})");
  write_tests(
      "add_executable(stubborn stubborn.c)\nadd_test(first true)\nadd_test(stubborn stubborn /" +
      segment + " ${S}/pid)\nadd_test(last true)");
  for (const std::string signal : {"INT", "TERM"}) {
    shell(
        "rm -f ../pid; archmatrix run -t mips --out ../reports & run=$!\n"
        "until test -s ../pid; do sleep 0.05; done; kill -" +
        signal + " $run; ! wait $run");
    const Invocation result{
        .output = "", .matrix = read_matrix(scratch.path() / "reports/matrix.json"), .reports = {}};
    EXPECT_TRUE(result.matrix.partial);
    EXPECT_EQ(result.column("mips"),
              (Cells{{"first", "pass"}, {"stubborn", "not-run"}, {"last", "not-run"}}));
    EXPECT_THAT(read_file(scratch.path() / "reports/summary.md"), HasSubstr("partial"));
    EXPECT_FALSE(is_alive("pid"));
    EXPECT_FALSE(fs::exists("/dev/shm/" + segment));
  }
}

TEST_F(Stress, AfterSigkillAtAnyPointTheNextRunIsRight) {
  use_own_cache();
  std::mt19937 random(5);
  for (int round = 0; round < 6; ++round) {
    write("header.c", read_file(project / "header.c") + "// " + std::to_string(round) + "\n");
    write("CMakeLists.txt", read_file(project / "CMakeLists.txt") + (round % 2 == 0 ? "\n" : ""));
    shell("timeout --foreground -s KILL 0." + std::to_string(100 + random() % 600) +
          " archmatrix run -t host,host-64k || true");
    expect_right_verdicts();
  }
}

// Signal 0 only asks whether a signal would be delivered.
TEST_F(Stress, ABuildThatOutlivesTheRunCannotSignalOtherProcesses) {
  write("orphan.c", R"(
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
int main(int count, char** arguments) {
  const int answer = creat(arguments[1], 0600);
  dprintf(creat(arguments[2], 0600), "%d", getppid());
  while (access("/", F_OK) == 0) usleep(1000);
  dprintf(answer, "%d", kill(-1, 0));
})");
  write("archmatrix.toml",
        fmt::format("build = 'exec {0}/orphan {0}/answer {0}/supervisor'\ntest = 'true'\n",
                    scratch.path().string()));
  shell(R"(
cc orphan.c -o ../orphan
archmatrix run -t host --out ../reports & run=$!
until test -s ../supervisor; do sleep 0.05; done
kill -KILL $(cat ../supervisor) $run
until test -s ../answer; do sleep 0.05; done)");
  EXPECT_EQ(read_file(scratch.path() / "answer"), "-1");
}

TEST_F(Stress, TwoRunsShareACache) {
  use_own_cache();
  in_parallel(2, [&](size_t index) {
    const fs::path out = scratch.path() / std::to_string(index);
    const std::string output =
        archmatrix({"run", "-t", index == 0 ? "host,host-64k" : "host-64k,host", "--out", out})
            .output;
    EXPECT_THAT(output, HasSubstr("3 pass, 1 fail"));
  });
}

TEST_F(Stress, ADamagedCacheIsRebuilt) {
  use_own_cache();
  expect_right_verdicts();
  std::mt19937 random(9);
  for (const size_t one_in : {1, 7, 31}) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(cache())) {
      if (!entry.is_symlink() && entry.is_regular_file() && random() % one_in == 0) {
        fs::resize_file(entry, entry.file_size() / 2);
      }
    }
    expect_right_verdicts();
  }
}

TEST_F(Stress, TheCacheCanGoInTheMiddleOfARun) {
  use_own_cache();
  edit("CMakeLists.txt", "enable_testing()",
       "enable_testing()\nadd_test(NAME deletes COMMAND sh -c \"if mkdir " +
           (scratch.path() / "once").string() + "; then rm -rf " + cache().string() + "; fi\")");
  const Invocation result = run({"-t", "host"});
  EXPECT_EQ(result.exit_code, 0) << result.output;
}

TEST_F(Stress, TheCacheKeepsToItsLimit) {
  use_own_cache();
  write("big", std::string(3 << 20, 'x'));
  environment["ARCHMATRIX_CACHE_LIMIT"] = "4M";
  expect_right_verdicts();
  EXPECT_LE(std::stoi(shell("du -sk ../cache")), 4096);
  expect_right_verdicts();
  environment["ARCHMATRIX_CACHE_LIMIT"] = "plenty";
  expect_refusal({"run", "-t", "host"}, "ARCHMATRIX_CACHE_LIMIT is 'plenty'");
}

TEST_F(Stress, EveryKindOfEntryCanBeEvicted) {
  environment["ARCHMATRIX_CACHE"] = cache();
  environment["ARCHMATRIX_CACHE_LIMIT"] = "1K";
  write("one.c", "int main(void) { return 0; }\n");
  EXPECT_EQ(run({"one.c", "-t", "host-weak,aarch64", "--", "-static"}).exit_code, 0);
  ASSERT_TRUE(fs::exists(cache() / "models"));
  EXPECT_EQ(shell("cd ../cache && find . -type f"), "./last-project\n");
}

TEST_F(Stress, AFullDiskIsAnErrorAndKeepsTheLastReport) {
  if (archmatrix::run({{"unshare", "-Urm", "mount", "-t", "tmpfs", "none", scratch.path()}})
          .exit_code() != 0) {
    GTEST_SKIP() << "a small disk needs user namespaces";
  }
  use_sample("storage");
  write("../script", R"(
mkdir ../small && mount -t tmpfs -o size=2M none ../small
archmatrix run -t host --out ../small/out
cp ../small/out/matrix.json ../last.json
head -c 3M /dev/zero > ../small/filler || true
archmatrix run -t host --out ../small/out --no-cache && exit 1 || echo "report: $?"
cmp ../last.json ../small/out/matrix.json
rm ../small/filler
ARCHMATRIX_CACHE=../small/cache archmatrix run -t host,host-64k --out ../out && exit 1 || echo "cache: $?"
)");
  const std::string output = shell("unshare -Urm sh -e ../script");
  EXPECT_THAT(output, HasSubstr("No space left on device\nreport: 2"));
  EXPECT_THAT(output, HasSubstr("cache: 2"));
  EXPECT_THAT(output, Not(HasSubstr("build-error")));
}

TEST_F(Stress, ATestCannotStallTheRunOrFillTheDisk) {
  write_tests(R"(
add_test(NAME floods COMMAND head -c 2G /dev/zero)
add_test(NAME reads COMMAND cat)
add_test(NAME endless COMMAND sh -c "trap '' TERM; yes")
add_test(NAME stops COMMAND sh -c "kill -STOP $$")
add_test(NAME kills_its_group COMMAND sh -c "kill -TERM 0")
set_tests_properties(endless stops PROPERTIES TIMEOUT 0.3)
)");
  const Invocation result = run({"-t", "host", "--diagnose", "0"});
  EXPECT_EQ(result.column("host"), (Cells{{"floods", "pass"},
                                          {"reads", "pass"},
                                          {"endless", "timeout"},
                                          {"stops", "timeout"},
                                          {"kills_its_group", "crash"}}));
  EXPECT_LT(result.log("floods", "host").size(), 2 << 20);
}

TEST_F(Stress, InputPastALimitIsRefused) {
  write_tests("");
  shell("truncate -s 9G huge");
  expect_refusal({"run"}, "8 GiB");
  write("archmatrix.toml", "targets = " + std::string(5000, '['));
  expect_refusal({"run"}, "nested");
  write("archmatrix.toml", std::string(2 << 20, '#'));
  expect_refusal({"run"}, "limit of 1 MiB");
}

}  // namespace
}  // namespace archmatrix
