#include <fmt/core.h>

#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::EndsWith;

// The details with that label, or else all of them with their labels.
std::string told(const Result& result, const std::string& label = "") {
  std::string text;
  for (const Detail& detail : result.details) {
    if (label.empty() || detail.label == label) {
      text += (label.empty() ? detail.label + ": " : "") + detail.text + "\n";
    }
  }
  return text;
}

class Failures : public Sandbox {
 protected:
  // "FILE:LINE" of the first line that holds the text.
  std::string place(const std::string& file, const std::string& text) const {
    const std::string source = read_file(project / file);
    EXPECT_THAT(source, HasSubstr(text));
    const std::string before = source.substr(0, source.find(text));
    return fmt::format("{}:{}", file, std::count(before.begin(), before.end(), '\n') + 1);
  }

  std::string marked(const std::string& mark) const {
    return place("crashes.cpp", "  // " + mark + "\n");
  }

  void expect_trace_through_libc(const Result& result, const std::string& mark) const {
    EXPECT_EQ(result.status, Status::kCrash);
    EXPECT_THAT(told(result, "trace"),
                ContainsRegex("ways::fail +" + marked(mark) + "\nmain +" + marked("main") + "\n$"));
  }

  void expect_crashes(const Invocation& ran, const std::string& target) const {
    SCOPED_TRACE(target);
    const auto crash = [&](const std::string& test) {
      return told(ran.cell(test, target), "crash");
    };
    for (const char* test : {"strlen", "printf", "assert", "free", "callback", "null-call"}) {
      SCOPED_TRACE(test);
      expect_trace_through_libc(ran.cell(test, target), test);
    }
    EXPECT_EQ(crash("strlen"), "SIGSEGV at 0x30 (null + 48) in strlen, called from ways::fail  " +
                                   marked("strlen") + "\n");
    EXPECT_EQ(ran.cell("strlen", target).site, "ways::fail " + marked("strlen"));
    EXPECT_THAT(told(ran.cell("printf", target), "trace"), HasSubstr("printf"));
    EXPECT_THAT(crash("free"), HasSubstr("SIGABRT (the program aborted) in free"));
    EXPECT_THAT(crash("overflow"), ContainsRegex("\\(stack overflow\\) .*recurse"));
    EXPECT_EQ(ran.cell("thread", target).site, "measure " + marked("thread"));
    EXPECT_EQ(ran.status("child", target), "fail");
    EXPECT_THAT(crash("child"), AllOf(HasSubstr("child process"), HasSubstr(marked("child"))));
    EXPECT_THAT(
        lines(told(ran.cell("mmap", target), "first")),
        ElementsAre("shm_open of /archmatrix-absent → ENOENT in ways::fail  " + marked("probe"),
                    "mmap of 4096 bytes → EBADF in ways::fail  " + marked("mmap")));
  }

  void use_incidents() const {
    fs::copy(repository() / "suites/incidents", project, fs::copy_options::recursive);
  }

  // Two ranks started as mpiexec would, of which rank 0 never ends by itself.
  void write_ranked_project() const {
    write("ring.c", R"(#include <stdlib.h>
#include <unistd.h>
__attribute__((noinline)) long pass_token(int rank, long page) { return rank + page; }
int main(void) {
  int rank = atoi(getenv("PMI_RANK"));
  if (rank == 0) pause();
  return pass_token(rank, sysconf(_SC_PAGESIZE)) != atoi(getenv("EXPECTED"));
})");
    write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.25)
project(ring C)
enable_testing()
add_executable(ring ring.c)
add_test(NAME ring COMMAND sh -c "PMI_RANK=0 ./ring & echo $! >$PID_FILE; PMI_RANK=1 ./ring; wait")
set_tests_properties(ring PROPERTIES ENVIRONMENT EXPECTED=7)
)");
  }
};

using SlowFailures = Failures;

TEST_F(Failures, CrashesAreTracedToTheirLinesOnEveryCoreTarget) {
  use_sample("crashes");
  const Invocation ran = run({"-t", "core", "-E", "hang", "--diagnose", "0"});
  for (const TargetColumn& target : ran.matrix.targets) {
    expect_crashes(ran, target.name);
  }
  EXPECT_EQ(ran.matrix.targets.size(), 6U);
  EXPECT_THAT(told(ran.cell("misaligned", "sparc64"), "crash"),
              AllOf(HasSubstr("not a multiple of 8)"), HasSubstr(marked("misaligned"))));
  EXPECT_THAT(ran.cell("misaligned", "host").details, IsEmpty());
  EXPECT_THAT(told(ran.cell("printf", "armv7")), HasSubstr("inferred"));
  EXPECT_THAT(told(ran.cell("printf", "ppc64")), Not(HasSubstr("inferred")));
}

TEST_F(Failures, ATimeoutShowsEveryThreadOfEveryProcess) {
  use_sample("crashes");
  const Invocation ran =
      run({"-t", "host,mips", "-R", "hang", "--timeout", "3", "--diagnose", "0"});
  for (const char* target : {"host", "mips"}) {
    EXPECT_EQ(ran.status("hang", target), "timeout");
    EXPECT_THAT(
        told(ran.cell("hang", target), "stuck"),
        AllOf(HasSubstr(marked("join")), HasSubstr(marked("spin")), HasSubstr(marked("pause"))));
    EXPECT_EQ(ran.cell("hang", target).details.size(), 3U);
  }
}

TEST_F(SlowFailures, StaticProgramsAreTracedToo) {
  use_sample("crashes");
  const Invocation ran = run({"-R", "static", "--diagnose", "0", "--", "-DWITH_STATIC=ON"});
  for (const char* target : {"host", "ppc64", "ia64-like", "armv7", "mips", "sparc64"}) {
    SCOPED_TRACE(target);
    expect_trace_through_libc(ran.cell("static", target), "printf");
  }
}

TEST_F(Failures, TheLoadersComplaintNamesTheMissingLibrary) {
  write("part.c", "int part(void) { return 0; }");
  write("whole.c", "int part(void); int main(void) { return part(); }");
  write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.25)
project(whole C)
enable_testing()
set(CMAKE_SKIP_BUILD_RPATH ON)
add_library(part SHARED part.c)
add_executable(whole whole.c)
target_link_libraries(whole part)
add_test(whole whole))");
  EXPECT_THAT(told(run({"-t", "host", "--diagnose", "0"}).cell("whole", "host"), "libraries"),
              ContainsRegex("^whole could not be loaded: .*libpart.so"));
}

TEST_F(Failures, AnIgnoredDlopenIsReportedButAProbingDlsymIsNot) {
  write("quiet.c", R"(#include <dlfcn.h>
int main(void) {
  dlsym(dlopen(0, RTLD_NOW), "optional_feature");
  dlerror();
  return *(volatile char*)dlopen("libabsent.so", RTLD_NOW);
})");
  const Result result = run({"quiet.c", "-t", "host", "--diagnose", "0"}).cell("quiet", "host");
  EXPECT_THAT(lines(told(result, "libraries")),
              ElementsAre(HasSubstr("dlopen failed: libabsent.so")));
}

TEST_F(Failures, EachBrokenIncidentSaysWhatWouldHaveHelped) {
  use_incidents();
  const Invocation ran = run({"-t", "host,ppc64,mips", "--", "-DARCHMATRIX_BROKEN_INCIDENTS=ON"});

  EXPECT_THAT(ran.red_targets("incidents.large-page-pool"), ElementsAre("ppc64"));
  const Result& pool = ran.cell("incidents.large-page-pool", "ppc64");
  EXPECT_THAT(pool.cause.value_or(Cause{}).sentence(),
              ContainsRegex("^page size \\(confirmed.*not byte order"));
  EXPECT_THAT(
      told(pool),
      ContainsRegex("first: mmap\\(MAP_FIXED\\) at 0x[0-9a-f]+ is not a multiple of 65536 → "
                    "EINVAL in attach_pool  " +
                    place("large_page_pool.cpp", "= mmap(") +
                    "\nthen: SIGSEGV at 0x1[06] \\(null \\+ [0-9]+\\) in strlen, called from "
                    "log_error  " +
                    place("large_page_pool.cpp", "vfprintf(")));

  for (const char* target : {"host", "ppc64", "mips"}) {
    SCOPED_TRACE(target);
    const Result& memlock = ran.cell("incidents.memlock-as-user", target);
    EXPECT_THAT(told(memlock),
                ContainsRegex("first: mlock of 4096 bytes .* → EPERM in pin  " +
                              place("memlock_as_user.cpp", "if (mlock(") + "\nthen: SIGSEGV"));

    const Result& segment = ran.cell("incidents.segment-mismatch", target);
    EXPECT_EQ(told(segment, "libraries"),
              "segment_mismatch was linked with libmailbox.so, but loaded old/libmailbox.so\n");
    EXPECT_THAT(told(segment, "rank 1"), ContainsRegex("send_to.*bruck_barrier"));

    const Result& plugin = ran.cell("incidents.half-loaded-plugin", target);
    EXPECT_THAT(told(plugin, "libraries"), HasSubstr("libfabric_driver.so"));
    EXPECT_THAT(
        told(plugin, "crash"),
        AllOf(HasSubstr("null + 48"), EndsWith("register_component  " +
                                               place("half_loaded_plugin.cpp", "strdup(") + "\n")));

    const Result& silent = ran.cell("incidents.silent-rank", target);
    EXPECT_EQ(silent.status, Status::kCrash);
    EXPECT_EQ(told(silent, "ranks"), "rank 1 of 3 was the first to fail\n");
    EXPECT_EQ(silent.site, "open_session " + place("silent_rank.cpp", "table->sessions"));
    EXPECT_THAT(told(silent, "rank 0"), ContainsRegex("^victim: .*likewise rank 2"));
  }

  // The cell's own command, pasted.
  const std::string debug = ran.cell("incidents.silent-rank", "host").debug;
  const std::string own = shell_quote(program()) + " debug --batch -x continue";
  EXPECT_THAT(shell(replace_all(debug, "archmatrix debug", own)),
              ContainsRegex("SIGSEGV.*open_session"));
}

TEST_F(Failures, DebugStopsAtABreakpointInRankOneOnPpc64) {
  write_ranked_project();
  environment["PID_FILE"] = scratch.path() / "pid";
  const Invocation debugged =
      archmatrix({"debug", "ppc64", "ring", "--rank", "1", "--batch", "-x", "break pass_token",
                  "-x", "continue", "-x", "print rank", "-x", "print page", "-x", "backtrace"});
  EXPECT_EQ(debugged.exit_code, 0);
  EXPECT_THAT(debugged.output, AllOf(HasSubstr("$1 = 1\n"), HasSubstr("$2 = 65536\n"),
                                     HasSubstr("main () at " + (project / "ring.c").string())));
  EXPECT_FALSE(fs::exists("/proc/" + trim(read_file(scratch.path() / "pid"))));
}

TEST_F(Failures, DebugOutsideAProjectTakesThatOfTheLastRun) {
  // Other tests run at the same time, and so have other last runs.
  environment["ARCHMATRIX_CACHE"] = scratch.path() / "cache";
  write("lone.c", "int main(void) { return *(volatile int*)8; }");
  run({"lone.c", "-t", "host", "--diagnose", "0"});
  fs::create_directory(scratch.path() / "empty");
  Command debug = command({"debug", "host", "lone", "--batch", "-x", "continue"});
  debug.folder = scratch.path() / "empty";
  EXPECT_THAT(archmatrix::run(debug).output, ContainsRegex("SIGSEGV.*lone.c:1"));

  debug.arguments.insert(debug.arguments.end(), {"--rank", "5"});
  const ProcessResult absent = archmatrix::run(debug);
  EXPECT_EQ(absent.exit_code(), 2);
  EXPECT_THAT(absent.output, HasSubstr("without starting a program of the project's as rank 5"));
}

TEST_F(SlowFailures, ForkedRanksAreToldApartAndDebugged) {
  write("ranked.cpp", R"(#include <archmatrix/ranks.h>
#include <gtest/gtest.h>
[[gnu::noinline]] void work(int index) { if (index == 1) *(volatile int*)16 = index; }
TEST(ranks, crash) {
  archmatrix::run_ranks(3, [](archmatrix::Rank& rank) {
    rank.synchronise();
    work(rank.index());
    rank.synchronise();
  });
}
TEST(ranks, expected) {
  archmatrix::launch_ranks(2, [](archmatrix::Rank& rank) { work(rank.index()); });
  FAIL();
})");
  write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.25)
project(ranked CXX)
find_package(archmatrix REQUIRED COMPONENTS fixtures)
find_package(GTest REQUIRED)
include(GoogleTest)
enable_testing()
add_executable(ranked ranked.cpp)
target_link_libraries(ranked archmatrix::fixtures GTest::gtest_main)
gtest_discover_tests(ranked DISCOVERY_TIMEOUT 120))");
  const Invocation ran = run({"-t", "ppc64", "--diagnose", "0"});
  const Result& result = ran.cell("ranks.crash", "ppc64");
  EXPECT_EQ(result.status, Status::kCrash);
  EXPECT_THAT(told(result, "rank 1"),
              AllOf(ContainsRegex("^work +ranked.cpp:3\n"), HasSubstr("TestBody")));
  EXPECT_EQ(told(result, "rank 0"), "victim: was stopped\nlikewise rank 2\n");
  EXPECT_EQ(ran.status("ranks.expected", "ppc64"), "fail");

  const auto debug = [&](const std::string& rank, const std::string& first) {
    return archmatrix({"debug", "ppc64", "ranks.crash", "--rank", rank, "--batch", "-x", first,
                       "-x", "continue"})
        .output;
  };
  EXPECT_THAT(debug("1", "break work"), ContainsRegex("Breakpoint 1.*work \\(index=[^)]*1\\)"));
  EXPECT_THAT(debug("0", "echo"), HasSubstr("received signal SIGINT"));
}

}  // namespace
}  // namespace archmatrix
