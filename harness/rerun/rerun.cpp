#include "harness/rerun/rerun.h"

#include "harness/matrix/identity.h"

namespace archmatrix {
namespace {

bool clash(const JudgedTest& one, const JudgedTest& other) {
  const Strings& names = one.journal().shared_names;
  const Strings& held = other.journal().shared_names;
  return other.until >= one.from && one.until >= other.from &&
         std::find_first_of(names.begin(), names.end(), held.begin(), held.end()) != names.end();
}

bool is_victim(const JudgedTest& test, const TargetResults& own,
               const std::vector<TargetResults>& all) {
  return is_failure(test.result.status) && !test.journal().shared_names.empty() &&
         std::any_of(all.begin(), all.end(), [&](const TargetResults& other) {
           return &other != &own && std::any_of(other.tests.begin(), other.tests.end(),
                                                std::bind_front(clash, std::cref(test)));
         });
}

}  // namespace

std::string_view describe(RerunReason reason) {
  switch (reason) {
    case RerunReason::kWatcherInterrupted:
      return "it may have failed only because archmatrix was watching its system calls";
    case RerunReason::kStalePass:
      return "a test changed a file that a test which was left out reads";
    case RerunReason::kUnfitSharedData:
      return "it needs its own copy of a large file";
    case RerunReason::kCacheDeleted:
      return "the cache was deleted";
    case RerunReason::kNameClash:
      return "a test failed while another target used the same port, segment or file";
  }
  return "";
}

std::optional<RerunReason> reason_to_rerun(const RunRecord& run) {
  const bool may_have_had_eintr = run.was_disturbed && run.journal.is_interruptible;
  return may_have_had_eintr && !run.process.succeeded() && !run.process.timed_out
             ? std::optional(RerunReason::kWatcherInterrupted)
             : std::nullopt;
}

std::optional<RerunReason> TargetReruns::after(const Upsets& upsets, TargetResults& results) {
  constexpr int kMostCacheLosses = 3;
  if (upsets.has_stale_pass) {
    return RerunReason::kStalePass;
  }
  // This ends, because each time leaves less data shared.
  if (upsets.has_unfit_shared_data) {
    return RerunReason::kUnfitSharedData;
  }
  if (!upsets.lost_cache || results.is_green()) {
    return std::nullopt;
  }
  if (++cache_losses_ < kMostCacheLosses) {
    return RerunReason::kCacheDeleted;
  }
  results = {.target = results.target,
             .obstacle = Result{Status::kError, "the cache keeps being deleted"}};
  return std::nullopt;
}

std::map<size_t, size_t> find_clashes(const std::vector<TargetResults>& all) {
  std::map<size_t, size_t> victims;
  for (size_t target = 0; target < all.size(); ++target) {
    const std::vector<JudgedTest>& tests = all[target].tests;
    for (size_t test = 0; test < tests.size() && !victims.contains(target); ++test) {
      if (is_victim(tests[test], all[target], all)) {
        victims[target] = test;
      }
    }
  }
  return victims;
}

void merge_after_clash(TargetResults& first, const TargetResults& again, size_t victim) {
  if (again.tests.size() != first.tests.size()) {
    return;
  }
  for (size_t test = 0; test < first.tests.size(); ++test) {
    if (test < victim) {
      add_repetition(first.tests[test], again.tests[test]);
    } else {
      first.tests[test] = again.tests[test];
    }
  }
}

void add_repetition(JudgedTest& earlier, JudgedTest later) {
  const Status before = earlier.result.status;
  const Status now = later.result.status;
  const bool differ =
      (before == Status::kPass && is_failure(now)) || (is_failure(before) && now == Status::kPass);
  Strings identity = earlier.result.identity;
  widen_identity(identity, later.result.identity);
  // The cell keeps the evidence of its worst run.
  if ((severity(now) > severity(before) && !(before == Status::kFlaky && is_failure(now))) ||
      (later.result.cause && !earlier.result.cause)) {
    earlier = std::move(later);
  }
  earlier.result.identity = std::move(identity);
  if (differ && !earlier.result.cause) {
    earlier.result.status = Status::kFlaky;
    earlier.result.reason = "it both passed and failed; the failure: " + earlier.result.reason;
  }
}

}  // namespace archmatrix
