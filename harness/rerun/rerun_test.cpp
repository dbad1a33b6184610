#include "harness/rerun/rerun.h"
#include "harness/rerun/rounds.h"
#include "harness/testing/fakes.h"

namespace archmatrix {
namespace {

JudgedTest judged(Status status, const Strings& journal = {}, int from = 0, int until = 1) {
  return {.name = "t",
          .result = {status},
          .kept_journal = std::make_shared<Journal>(journal_of(journal)),
          .from = Instant(std::chrono::seconds(from)),
          .until = Instant(std::chrono::seconds(until))};
}

TargetResults column_of(std::vector<JudgedTest> tests) {
  return {.target = {}, .tests = std::move(tests)};
}

TEST(Rerun, ATestRunsAgainOnlyIfItFailedAndCouldHaveHadEintr) {
  for (int bits = 0; bits < 8; ++bits) {
    RunRecord run = exited(bits & 1);
    run.was_disturbed = (bits & 2) != 0;
    run.journal.is_interruptible = (bits & 4) != 0;
    EXPECT_EQ(reason_to_rerun(run).has_value(), bits == 7) << bits;
  }
}

TEST(Rerun, ALostCacheExcusesARedTargetTwiceAndThenIsAnError) {
  TargetResults green = column_of({judged(Status::kPass)});
  TargetResults red = column_of({judged(Status::kFail)});
  TargetReruns reruns;
  EXPECT_FALSE(reruns.after({}, red));
  EXPECT_FALSE(reruns.after({.lost_cache = true}, green));
  EXPECT_EQ(reruns.after({.lost_cache = true}, red), RerunReason::kCacheDeleted);
  EXPECT_EQ(reruns.after({.lost_cache = true}, red), RerunReason::kCacheDeleted);
  EXPECT_FALSE(reruns.after({.lost_cache = true}, red));
  EXPECT_EQ(red.obstacle.value_or(Result{}).status, Status::kError);
}

TEST(Rerun, EvenAGreenTargetIsNotTrustedWithAStalePassOrSpoiltData) {
  TargetResults green = column_of({judged(Status::kPass)});
  EXPECT_EQ(TargetReruns().after({.has_stale_pass = true}, green), RerunReason::kStalePass);
  EXPECT_EQ(TargetReruns().after({.has_unfit_shared_data = true}, green),
            RerunReason::kUnfitSharedData);
}

TEST(Rerun, AClashNeedsAFailureTheSameNameAndTheSameTime) {
  const Strings port{"claim|1|port|80"};
  const TargetResults failed =
      column_of({judged(Status::kPass, port, 0, 1), judged(Status::kFail, port, 2, 4)});
  const auto clashes_with = [&](const JudgedTest& other) {
    return find_clashes({failed, column_of({other})});
  };
  EXPECT_THAT(clashes_with(judged(Status::kPass, port, 3, 5)),
              testing::ElementsAre(std::pair(0, 1)));
  EXPECT_THAT(clashes_with(judged(Status::kPass, port, 5, 6)), testing::IsEmpty());
  EXPECT_THAT(clashes_with(judged(Status::kPass, port, 0, 1)), testing::IsEmpty());
  EXPECT_THAT(clashes_with(judged(Status::kPass, {"claim|1|port|81"}, 3, 5)), testing::IsEmpty());
}

TEST(Rerun, AClashExcusesNoFailureThatCameBeforeIt) {
  TargetResults first = column_of({judged(Status::kFail), judged(Status::kFail)});
  merge_after_clash(first, column_of({judged(Status::kPass), judged(Status::kPass)}), 1);
  EXPECT_EQ(first.tests[0].result.status, Status::kFlaky);
  EXPECT_EQ(first.tests[1].result.status, Status::kPass);
}

// The result of one test that behaves so in each round.
Result after_rounds(const std::string& model, int repeat,
                    const std::function<JudgedTest(const Trial&)>& behave) {
  return run_rounds({.repeat = repeat}, model, {},
                    [&](const RoundRequest& request) {
                      return JudgedTests{{0, behave(request.trial)}};
                    })
      .at(0)
      .result;
}

TEST(Rounds, AnyMixOfPassesAndFailuresIsFlaky) {
  for (int failures = 0; failures < 16; ++failures) {
    const Result result = after_rounds("", 4, [&](const Trial& trial) {
      return judged((failures >> (trial.seed - 1) & 1) != 0 ? Status::kCrash : Status::kPass);
    });
    EXPECT_EQ(result.status, failures == 0    ? Status::kPass
                             : failures == 15 ? Status::kCrash
                                              : Status::kFlaky)
        << failures;
  }
}

const Strings kStaleLoad{"ordering|1|opportunities|4",
                         "ordering|1|stale|1|1|0|a|0x1|a|0x2|2|1|a|0x3|a|0x4"};

TEST(Rounds, AFailureThatNeedsWeakOrderingIsFoundAtItsSeed) {
  const Result result = after_rounds(kWeakModel, 1, [](const Trial& trial) {
    return judged(trial.seed == 9 && !trial.is_control ? Status::kFail : Status::kPass, kStaleLoad);
  });
  EXPECT_EQ(result.status, Status::kFail);
  EXPECT_EQ(result.cause.value_or(Cause{}).confidence, "confirmed");
  EXPECT_THAT(result.details, testing::Contains(testing::FieldsAre("seed", "9")));
}

TEST(Rounds, AFailureThatTheControlHasTooIsNotBlamedOnOrdering) {
  const auto failing_at = [](int seed) {
    return after_rounds(kWeakModel, 1, [seed](const Trial& trial) {
      return judged(trial.seed == seed ? Status::kFail : Status::kPass, kStaleLoad);
    });
  };
  EXPECT_EQ(failing_at(1).status, Status::kFail);
  EXPECT_FALSE(failing_at(1).cause);
  EXPECT_EQ(failing_at(9).status, Status::kPass);
}

TEST(Rounds, ATestWithNoAtomicsRunsOnce) {
  int runs = 0;
  after_rounds(kWeakModel, 1, [&](const Trial&) {
    ++runs;
    return judged(Status::kPass);
  });
  EXPECT_EQ(runs, 1);
}

}  // namespace
}  // namespace archmatrix
