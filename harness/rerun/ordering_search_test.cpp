#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

// The planted bugs of fixtures/ordering, by the target that must catch them.
const std::map<std::string, Strings> kPlanted{
    {"host-weak",
     {"dekker", "lost-wakeup", "misplaced-fence", "polled-flag", "queue", "seqlock",
      "weak-exchange"}},
    {"host-tsan", {"double-checked", "reference-count", "spinlock"}}};

const Cells kModelledOutcomes{
    {"message_passing", "message passing (relaxed)"},
    {"store_buffering", "store buffering (relaxed, release-acquire, acq_rel fences)"},
    {"load_buffering", "none"},
    {"independent_reads", "IRIW (relaxed, release-acquire, acq_rel fences)"},
    {"write_to_read_causality", "write-to-read causality (relaxed)"},
    {"release_sequence", "release sequence (relaxed)"},
    {"coherence", "none"}};

class Ordering : public Sandbox {
 protected:
  static fs::path fixtures() { return repository() / "fixtures/ordering"; }

  Invocation run_planted(const std::string& target, const Strings& more) const {
    Strings arguments{"-t", target};
    for (const std::string& name : kPlanted.at(target)) {
      arguments.push_back(fixtures() / (name + ".c"));
    }
    append(arguments, more);
    return run(arguments);
  }

  void expect_all_caught() const {
    for (const auto& [target, names] : kPlanted) {
      const Invocation result = run_planted(target, {"--no-cache"});
      for (const std::string& name : names) {
        const Result& cell = result.cell(name, target);
        EXPECT_EQ(result.status(name, target), "fail") << name;
        EXPECT_EQ(cell.cause.value_or(Cause{}).kind, "memory-order") << name;
      }
    }
  }

  void expect_correct_pass(int seeds) const {
    Strings arguments{"-t", "weakmemory", "--seed", "1", "--repeat", std::to_string(seeds)};
    for (const fs::path& folder : {fixtures(), fixtures() / "correct"}) {
      for (const fs::path& file : entries_of(folder)) {
        if (file.extension().native().starts_with(".c") && file.stem() != "openmp") {
          arguments.push_back(file);
        }
      }
    }
    append(arguments, {"--", "-DFIXED", "-Wall", "-Werror"});
    const Invocation result = run(arguments);
    EXPECT_EQ(result.exit_code, 0) << result.output;
    EXPECT_GT(result.matrix.tests.size(), 10);
    for (const TestRow& test : result.matrix.tests) {
      const bool is_opaque = test.name == "assembly";
      EXPECT_TRUE(is_opaque || test.results.at("host-weak").details.empty()) << test.name;
      EXPECT_EQ(result.status(test.name, "host-weak"), "pass") << test.name;
      EXPECT_EQ(result.status(test.name, "host-tsan"), is_opaque ? "skip" : "pass") << test.name;
    }
  }

  void write_project(const std::string& bug, const std::string& tests) const {
    write("planted.h", read_file(fixtures() / "planted.h"));
    write("bug.c", read_file(fixtures() / (bug + ".c")));
    write("CMakeLists.txt",
          "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nenable_testing()\n"
          "add_executable(bug bug.c)\n" +
              tests);
  }
};

TEST_F(Ordering, EveryPlantedBugIsCaught) {
  expect_all_caught();
}

TEST_F(Ordering, CorrectProgramsPass) {
  expect_correct_pass(3);
}

TEST_F(Ordering, ALibraryThatSynchronisesUnseenIsNamedAndNotFailed) {
  const Invocation result =
      run({fixtures() / "correct/openmp.c", "-t", "weakmemory", "--", "-fopenmp"});
  EXPECT_EQ(result.status("openmp", "host-weak"), "pass");
  EXPECT_EQ(result.status("openmp", "host-tsan"), "skip");
  EXPECT_THAT(result.output, HasSubstr("not fully checked on host-weak: openmp (libgomp"));
}

TEST_F(Ordering, AFailureNamesItsSeedAndBothLines) {
  const Invocation result = run({fixtures() / "misplaced-fence.c", "-t", "host,host-weak"});
  const Result& cell = result.cell("misplaced-fence", "host-weak");
  EXPECT_EQ(result.status("misplaced-fence", "host"), "pass");
  ASSERT_GE(cell.details.size(), 2);
  EXPECT_THAT(cell.details[0].text,
              testing::ContainsRegex("loaded 0 in .*planted.h:[0-9]+.*misplaced-fence.c:18\n.*"
                                     "store of 42 in .*misplaced-fence.c:9"));
  EXPECT_THAT(cell.reproduce, HasSubstr("--seed " + cell.details[1].text));
  EXPECT_THAT(result.output, Not(HasSubstr("ordering was not checked")));
}

TEST_F(Ordering, ARaceIsRedWhateverTheTestMakesOfIt) {
  write_project("spinlock", R"(
target_link_options(bug PRIVATE -static -fsanitize=address)
add_test(NAME hidden COMMAND sh -c "./bug 2>/dev/null; true")
add_test(NAME expected COMMAND bug)
set_tests_properties(expected PROPERTIES WILL_FAIL ON)
)");
  const Invocation result = run({"-t", "host-tsan"});
  EXPECT_EQ(result.column("host-tsan"), (Cells{{"hidden", "fail"}, {"expected", "fail"}}));
  EXPECT_THAT(result.cell("hidden", "host-tsan").details.at(0).text, HasSubstr("bug.c:11"));
}

TEST_F(Ordering, OtherFailuresAreNotBlamedOnOrdering) {
  write_project("queue", R"(
target_compile_definitions(bug PRIVATE FIXED)
add_test(NAME once COMMAND sh -c "./bug && mkdir $ENV{ARCHMATRIX_TARGET}")
add_test(NAME never COMMAND sh -c "./bug; false")
add_test(NAME small COMMAND sh -c "ulimit -v 1000000; ./bug")
)");
  edit("CMakeLists.txt", "mkdir ", "mkdir " + scratch.path().string() + "/");
  const Invocation result = run({"-t", "weakmemory", "-E", "small"});
  for (const std::string target : {"host-weak", "host-tsan"}) {
    EXPECT_EQ(result.status("once", target), "pass");
    EXPECT_EQ(result.cell("never", target).cause.value().kind, "everywhere");
  }
  // ThreadSanitizer reserves terabytes of addresses.
  EXPECT_EQ(run({"-t", "host-tsan", "-R", "small"}).status("small", "host-tsan"), "skip");
}

using SlowOrdering = Ordering;

TEST_F(SlowOrdering, EveryPlantedBugIsCaughtTwentyTimesInTwenty) {
  for (int round = 0; round < 20; ++round) {
    expect_all_caught();
  }
}

TEST_F(SlowOrdering, CorrectProgramsPassWithTwoHundredSeeds) {
  expect_correct_pass(200);
}

TEST_F(SlowOrdering, LitmusShowsWhatIsModelledAndOverAThousandSeedsNothingForbidden) {
  const Invocation result = run(
      {"--suites", "-t", "host-weak", "-R", "^atomics.litmus", "--seed", "1", "--repeat", "1000"});
  EXPECT_EQ(result.exit_code, 0) << result.output;
  for (const auto& [name, outcomes] : kModelledOutcomes) {
    EXPECT_EQ(result.cell("atomics.litmus." + name, "host-weak").details.at(0).text,
              "Weak outcomes seen: " + outcomes);
  }
}

}  // namespace
}  // namespace archmatrix
