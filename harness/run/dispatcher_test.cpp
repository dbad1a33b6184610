#include <csignal>

#include "harness/run/dispatcher.h"
#include "harness/testing/fakes.h"

namespace archmatrix {
namespace {

using testing::ElementsAre;
using Statuses = std::map<std::string, std::string>;

// The real planner, CTest and judge, around an executor that none of them has heard of.
class Dispatching : public testing::Test {
 protected:
  TestCase& add(const std::string& name, const std::map<std::string, Strings>& properties = {}) {
    return build.tests.emplace_back(
        TestCase{.name = name, .command = {"true"}, .folder = "/", .properties = properties});
  }

  void answer(const std::string& test, const RunRecord& record) {
    executor.script[test] = [record](const TestCommand&) { return record; };
  }

  Statuses run(const TestOptions& options = {}) {
    Statuses statuses;
    Scheduler scheduler(2);
    TemporaryFolder scratch;
    dispatch(
        make_plan(project, build, target, options), current_environment(), {executor, build, {}},
        scheduler, scratch, [&](const FinishedTest& test) {
          EXPECT_TRUE(
              statuses.emplace(build.tests[test.index].name, info(test.result.status).name).second);
        });
    return statuses;
  }

  Strings order() const {
    Strings names;
    for (const TestCommand& command : executor.commands) {
      names.push_back(command.test.name);
    }
    return names;
  }

  Project project;
  Build build;
  Target target;
  FakeExecutor executor;
};

TEST_F(Dispatching, AnyExecutorsRecordsGetCTestsVerdicts) {
  add("passes");
  add("fails");
  answer("fails", exited(1));
  add("must fail", {{"WILL_FAIL", {"ON"}}});
  answer("must fail", exited(1));
  add("hangs", {{"WILL_FAIL", {"ON"}}});
  answer("hangs", timed_out());
  add("skips", {{"SKIP_RETURN_CODE", {"9"}}});
  answer("skips", exited(9));
  add("says so", {{"PASS_REGULAR_EXPRESSION", {"^fine"}}});
  answer("says so", exited(1, "fine"));
  add("disabled", {{"DISABLED", {"ON"}}});
  add("unreachable");
  executor.script["unreachable"] = [](const TestCommand&) -> RunRecord { throw Error("no route"); };
  EXPECT_EQ(run(), (Statuses{{"passes", "pass"},
                             {"fails", "fail"},
                             {"must fail", "pass"},
                             {"hangs", "timeout"},
                             {"skips", "skip"},
                             {"says so", "pass"},
                             {"disabled", "skip"},
                             {"unreachable", "error"}}));
}

TEST_F(Dispatching, CasesThatShareAStandInGetTheVerdictsThatCTestGives) {
  const std::map<std::string, RunRecord> records{{"a", exited(0)},
                                                 {"b", exited(1)},
                                                 {"c", exited(0, "[  SKIPPED ]")},
                                                 {"d", exited(1, "[  SKIPPED ]")},
                                                 {"e", killed(SIGABRT, "[  SKIPPED ]")}};
  for (const auto& [name, record] : records) {
    add(name, {{"SKIP_REGULAR_EXPRESSION", {R"(\[  SKIPPED \])"}}});
    answer(name, record);
  }
  const Statuses alone = run();
  for (TestCase& test : build.tests) {
    test.command.push_back("--gtest_filter=" + test.name);
  }
  EXPECT_EQ(run(), alone);
  EXPECT_EQ(alone.at("c"), "skip");
}

TEST_F(Dispatching, ASelectedTestBringsItsFixtureAndFallsWithIt) {
  add("other");
  add("test", {{"FIXTURES_REQUIRED", {"db"}}});
  add("set up", {{"FIXTURES_SETUP", {"db"}}});
  const TestOptions options{.selection = {.include = Pattern("^test")}};
  EXPECT_EQ(run(options), (Statuses{{"set up", "pass"}, {"test", "pass"}}));
  EXPECT_THAT(order(), ElementsAre("set up", "test"));
  answer("set up", timed_out());
  EXPECT_EQ(run(options), (Statuses{{"set up", "timeout"}, {"test", "not-run"}}));
}

TEST_F(Dispatching, AFailedBuildExplainsAMissingFileButNotAMissingCommand) {
  build.failure = {"a.c:1: error: no", ""};
  add("file").command = {"./no such program"};
  add("command").command = {"no such program"};
  EXPECT_EQ(run(), (Statuses{{"file", "build-error"}, {"command", "fail"}}));
}

TEST_F(Dispatching, AFailedHookStopsTheTests) {
  add("test");
  add("hook").hook = TestCase::Hook::kBefore;
  answer("hook", exited(1));
  EXPECT_EQ(run(), (Statuses{{"hook", "fail"}, {"test", "not-run"}}));
  EXPECT_THAT(order(), ElementsAre("hook"));
}

TEST_F(Dispatching, TheCommandHasThePlansLimitsAndTheTestsVariables) {
  target.executor.slowdown = 10;
  add("own", {{"ENVIRONMENT", {"DEPTH=3"}}}).timeout = Seconds(2);
  add("usual");
  run({.timeout = Seconds(7)});
  ASSERT_THAT(order(), ElementsAre("own", "usual"));
  EXPECT_EQ(executor.commands[0].timeout.count(), 20);
  EXPECT_EQ(executor.commands[0].environment["DEPTH"], "3");
  EXPECT_EQ(executor.commands[1].timeout.count(), 7);
}

TEST_F(Dispatching, WhatATestLeavesLastsUntilTheEnd) {
  std::weak_ptr<void> daemon;
  add("starts");
  executor.script["starts"] = [&](const TestCommand&) {
    RunRecord record{.leftovers = std::make_shared<int>()};
    daemon = record.leftovers;
    return record;
  };
  add("uses");
  executor.script["uses"] = [&](const TestCommand&) { return exited(daemon.expired() ? 1 : 0); };
  EXPECT_EQ(run().at("uses"), "pass");
  EXPECT_TRUE(daemon.expired());
}

TEST_F(Dispatching, AFailureThatTheWatcherMayHaveCausedIsRunAgainUnwatched) {
  add("test");
  executor.script["test"] = [](const TestCommand& command) {
    RunRecord record = exited(command.may_watch ? 1 : 0, "", {"interruptible|1|14"});
    record.was_disturbed = command.may_watch;
    return record;
  };
  EXPECT_EQ(run().at("test"), "pass");
}

}  // namespace
}  // namespace archmatrix
