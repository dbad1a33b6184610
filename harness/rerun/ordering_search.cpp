#include "harness/rerun/ordering_search.h"

#include <cstring>

#include "harness/explain/ordering.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"

namespace archmatrix {
namespace {

// The weak model shows a bug only at some seeds, perhaps a few in a hundred. The sanitizer needs
// only that both accesses are reached.
constexpr int kMostWeakRuns = 100;
constexpr int kMostSanitizedRuns = 10;
constexpr long kEnoughOpportunities = 4096;
constexpr double kEnoughSeconds = 10;

constexpr int kMostControls = 6;
constexpr int kMostReplays = 6;
constexpr double kSecondsToConfirm = 5;

constexpr const char* kCause = "memory-order";

bool has_run_and_failed(const JudgedTest& judged) {
  return is_failure(judged.result.status) && judged.result.status != Status::kBuildError;
}

// A lost wake-up is a hang, which should not cost the whole of a default timeout each time.
Seconds timeout_after_pass(double seconds) {
  return Seconds(10 + 50 * seconds);
}

void note_unchecked(JudgedTest& judged, const std::string& why) {
  judged.result.details.push_back(
      {"note", fmt::format("Ordering not fully checked: {} ({})", judged.name, why)});
}

void add_evidence(Result& result, int seed, std::vector<Detail> details) {
  // The debugger runs the first seed.
  if (seed != 1) {
    result.debug.clear();
  }
  details.push_back({kSeedDetail, std::to_string(seed)});
  result.details.insert(result.details.begin(), details.begin(), details.end());
}

}  // namespace

void OrderingSearch::judge(JudgedTests& tests, int seed) {
  for (auto& [index, judged] : tests) {
    if (model_ == kWeakModel) {
      judge_weak(index, judged, seed);
    } else if (model_ == kThreadSanitizer) {
      judge_sanitized(index, judged, seed);
    }
  }
}

void OrderingSearch::widen(JudgedTests& tests, int first_seed) {
  for (int seed = first_seed; !model_.empty() && !interrupted(); ++seed) {
    std::set<std::string> names;
    double longest = 0;
    for (const auto& [index, judged] : tests) {
      if (judged.result.status == Status::kPass && is_worth_another(index)) {
        names.insert(judged.name);
        longest = std::max(longest, judged.result.seconds);
      }
    }
    if (names.empty()) {
      return;
    }
    // The fixtures of these tests run too, and are not judged again.
    for (auto& [index, later] : run_round_({{seed}, names, timeout_after_pass(longest)})) {
      if (!names.contains(later.name) || !tests.contains(index)) {
        continue;
      }
      JudgedTest& judged = tests.at(index);
      const Instant from = judged.from;
      account(index, later);
      if (later.journal().ordering.has_race) {
        judged = std::move(later);
        blame_race(judged, seed);
      } else if (model_ == kWeakModel && has_run_and_failed(later)) {
        judge_later_failure(index, judged, std::move(later), seed);
      } else if (later.result.status != Status::kPass) {
        efforts_[index].is_over = true;
      }
      // For finding clashes, the test counts as holding its ports and segments over all its runs.
      judged.from = from;
      judged.until = std::chrono::steady_clock::now();
    }
  }
}

void OrderingSearch::account(size_t index, const JudgedTest& judged) {
  Effort& effort = efforts_[index];
  ++effort.runs;
  effort.opportunities += judged.journal().ordering.opportunities;
  effort.seconds += judged.result.seconds;
}

bool OrderingSearch::is_worth_another(size_t index) const {
  const auto found = efforts_.find(index);
  if (found == efforts_.end()) {
    return false;
  }
  const Effort& effort = found->second;
  return !effort.is_over && effort.opportunities > 0 &&
         effort.opportunities < kEnoughOpportunities && effort.seconds < kEnoughSeconds &&
         effort.runs < (model_ == kWeakModel ? kMostWeakRuns : kMostSanitizedRuns);
}

void OrderingSearch::judge_sanitized(size_t index, JudgedTest& judged, int seed) {
  account(index, judged);
  const OrderingEvidence& evidence = judged.journal().ordering;
  Result& result = judged.result;
  const auto skip = [&result](const std::string& reason) {
    result = {
        .status = Status::kSkip, .reason = reason, .seconds = result.seconds, .log = result.log};
  };
  if (evidence.has_race) {
    blame_race(judged, seed);
  } else if (result.status == Status::kPass && !evidence.why_doubted.empty()) {
    skip("ThreadSanitizer suspects a race, but cannot see the synchronisation in " +
         evidence.why_doubted);
  } else if (has_run_and_failed(judged) && passes_controls(index, judged, seed) &&
             (result.status == Status::kTimeout || fails_again(index, judged, seed, {}))) {
    skip("it fails under ThreadSanitizer with no race found, and passes without it");
  }
}

void OrderingSearch::judge_weak(size_t index, JudgedTest& judged, int seed) {
  account(index, judged);
  Effort& effort = efforts_[index];
  const OrderingEvidence& evidence = judged.journal().ordering;
  if (!has_run_and_failed(judged)) {
    if (judged.result.status == Status::kPass && !evidence.why_unchecked.empty()) {
      note_unchecked(judged, evidence.why_unchecked);
      effort.is_over = true;
    }
  } else if (evidence.has_weak_behaviour() && effort.proof) {
    judged = *effort.proof;
  } else if (evidence.has_weak_behaviour() && passes_controls(index, judged, seed)) {
    const bool recurs =
        judged.result.status != Status::kTimeout && fails_again(index, judged, seed, {});
    blame_weak_behaviour(judged, seed, recurs);
    effort.proof = judged;
  } else {
    add_evidence(judged.result, seed, {});
  }
}

// A hundred runs also bring out faults that are not about ordering, such as a reliance on timing.
// So a failure at a later seed counts only if it comes twice.
void OrderingSearch::judge_later_failure(size_t index, JudgedTest& passed, JudgedTest failed,
                                         int seed) {
  Effort& effort = efforts_[index];
  if (!failed.journal().ordering.has_weak_behaviour() || !passes_controls(index, failed, seed)) {
    note_unchecked(passed, "when run again, it failed even with x86's ordering");
    effort.is_over = true;
    return;
  }
  const bool recurs = fails_again(index, failed, seed, timeout_after_pass(passed.result.seconds));
  if (recurs || effort.has_lone_failure) {
    passed = std::move(failed);
    blame_weak_behaviour(passed, seed, recurs);
  } else {
    note_unchecked(passed, fmt::format("it failed once with --seed {}, and not on replay", seed));
    effort.has_lone_failure = true;
  }
}

bool OrderingSearch::passes_controls(size_t index, const JudgedTest& failed, int seed) {
  double seconds = 0;
  for (int count = 0; count < kMostControls && (count < 2 || seconds < kSecondsToConfirm);
       ++count) {
    // Half have the schedule of the failure. The rest look for a bug that needs no weak behaviour.
    const Trial control{count % 2 == 0 ? seed : seed + count, true};
    const JudgedTests tests = run_round_({control, {{failed.name}}});
    if (!tests.contains(index) || tests.at(index).result.status != Status::kPass) {
      return false;
    }
    seconds += tests.at(index).result.seconds;
  }
  return true;
}

bool OrderingSearch::fails_again(size_t index, const JudgedTest& failed, int seed,
                                 std::optional<Seconds> timeout) {
  double seconds = 0;
  for (int count = 0; count < kMostReplays && seconds < kSecondsToConfirm; ++count) {
    const JudgedTests tests = run_round_({{seed}, {{failed.name}}, timeout});
    if (!tests.contains(index)) {
      return false;
    }
    if (has_run_and_failed(tests.at(index))) {
      return true;
    }
    // One pass shows that the sanitizer is not what makes a test fail.
    if (model_ == kThreadSanitizer) {
      return false;
    }
    seconds += tests.at(index).result.seconds;
  }
  return false;
}

// A race fails the test even if it exited with 0 or is expected to fail.
void OrderingSearch::blame_race(JudgedTest& judged, int seed) const {
  const OrderingEvidence& evidence = judged.journal().ordering;
  Result& result = judged.result;
  if (result.status == Status::kError || result.status == Status::kBuildError) {
    return;
  }
  if (result.status != Status::kCrash && result.status != Status::kTimeout) {
    result = {.status = Status::kFail,
              .reason = paths_.translate(race_summary(evidence)),
              .seconds = result.seconds,
              .log = result.log,
              .debug = result.debug,
              // Which race is seen first may vary.
              .identity = {"data race"},
              .cases = result.cases};
  }
  result.cause = {kCause, "confirmed", "ThreadSanitizer saw two accesses with no ordering between"};
  add_evidence(result, seed, {{"race", paths_.translate(race_report(evidence))}});
}

void OrderingSearch::blame_weak_behaviour(JudgedTest& judged, int seed, bool is_confirmed) const {
  judged.result.cause = {kCause, is_confirmed ? "confirmed" : "likely",
                         fmt::format("the same program passes with x86's ordering{}",
                                     is_confirmed ? ", and fails again with the same seed" : "")};
  const std::vector<Detail> behaviours =
      describe_weak_behaviours(judged.journal().ordering, paths_);
  // Without a site, the report would group all failures that print nothing.
  if (judged.result.site.empty() && !behaviours.empty()) {
    const std::string first = lines(behaviours.front().text).front();
    judged.result.site = first.substr(first.find(" in ") + std::strlen(" in "));
  }
  add_evidence(judged.result, seed, behaviours);
}

}  // namespace archmatrix
