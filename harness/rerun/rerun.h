// This folder decides when a run's tests are run again, and runs none itself. This file has the
// runs that were spoilt by something other than the test; rounds.h has repetitions and seeds.
#pragma once

#include "harness/execute/executor.h"
#include "harness/judge/results.h"

namespace archmatrix {

enum class RerunReason {
  kWatcherInterrupted,
  kStalePass,
  kUnfitSharedData,
  kCacheDeleted,
  kNameClash,
};

// For the user.
std::string_view describe(RerunReason reason);

// Whether one test must run again, unwatched.
std::optional<RerunReason> reason_to_rerun(const RunRecord& run);

// What happened around one attempt at a target.
struct Upsets {
  // A test changed a file that one which was left out reads.
  bool has_stale_pass = false;
  // Data that the targets share was written to, or refused. The next attempt has its own copy.
  bool has_unfit_shared_data = false;
  bool lost_cache = false;
};

// Follows the attempts at one target.
class TargetReruns {
 public:
  // Whether to try again. On giving up, it makes an error of the results.
  std::optional<RerunReason> after(const Upsets& upsets, TargetResults& results);

 private:
  int cache_losses_ = 0;
};

// For each target that must run again by itself: the first of its tests that failed while a test of
// another target held a port, segment or file of the same name.
std::map<size_t, size_t> find_clashes(const std::vector<TargetResults>& all);
// The second run replaces the first from that test on, since later tests may build on it.
void merge_after_clash(TargetResults& first, const TargetResults& again, size_t victim);

// Folds another run of a test into the earlier ones. A test that both passed and failed is flaky,
// unless the failure came with its cause.
void add_repetition(JudgedTest& earlier, JudgedTest later);

}  // namespace archmatrix
