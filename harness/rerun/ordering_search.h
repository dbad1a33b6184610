// Judges tests on the targets that check memory ordering. A test that passed is tried with more
// seeds while they could matter. A failure is put down to ordering only on evidence: a race report,
// or weak behaviour without which the same programs pass.
#pragma once

#include <set>

#include "harness/judge/results.h"
#include "harness/project/user_paths.h"
#include "harness/toolchain/memory_model.h"

namespace archmatrix {

// The label of the detail that holds a failure's seed.
constexpr const char* kSeedDetail = "seed";

struct RoundRequest {
  Trial trial;
  // Set for a round that the user did not ask for, and is not shown.
  std::optional<std::set<std::string>> names = {};
  std::optional<Seconds> timeout = {};  // for tests that state none
};
using RoundRunner = std::function<JudgedTests(const RoundRequest&)>;

class OrderingSearch {
 public:
  OrderingSearch(std::string model, UserPaths paths, RoundRunner run_round)
      : model_(std::move(model)), paths_(std::move(paths)), run_round_(std::move(run_round)) {}

  // Takes a run that the user asked for. Like widen(), it does nothing on other targets.
  void judge(JudgedTests& tests, int seed);
  // Tries the tests that have passed so far with seeds from this one on.
  void widen(JudgedTests& tests, int first_seed);

 private:
  struct Effort {
    int runs = 0;
    long opportunities = 0;
    double seconds = 0;
    bool is_over = false;
    bool has_lone_failure = false;
    std::optional<JudgedTest> proof = {};
  };

  void account(size_t index, const JudgedTest& judged);
  bool is_worth_another(size_t index) const;
  void judge_sanitized(size_t index, JudgedTest& judged, int seed);
  void judge_weak(size_t index, JudgedTest& judged, int seed);
  void judge_later_failure(size_t index, JudgedTest& passed, JudgedTest failed, int seed);

  bool passes_controls(size_t index, const JudgedTest& failed, int seed);
  bool fails_again(size_t index, const JudgedTest& failed, int seed,
                   std::optional<Seconds> timeout);
  void blame_race(JudgedTest& judged, int seed) const;
  void blame_weak_behaviour(JudgedTest& judged, int seed, bool is_confirmed) const;

  std::string model_;
  UserPaths paths_;
  RoundRunner run_round_;
  std::map<size_t, Effort> efforts_;
};

}  // namespace archmatrix
