#include "harness/rerun/rounds.h"

#include "harness/rerun/rerun.h"
#include "harness/support/interrupt.h"

namespace archmatrix {

std::vector<JudgedTest> run_rounds(const TestOptions& options, const std::string& memory_model,
                                   const UserPaths& paths, const RoundRunner& run_round) {
  OrderingSearch search(memory_model, paths, run_round);
  const int first_seed = options.seed.value_or(1);
  JudgedTests merged;
  for (int round = 0; round < options.repeat && (round == 0 || !interrupted()); ++round) {
    JudgedTests tests = run_round({.trial = {first_seed + round}});
    if (tests.empty()) {
      break;
    }
    search.judge(tests, first_seed + round);
    for (auto& [index, judged] : tests) {
      if (const auto earlier = merged.find(index); earlier != merged.end()) {
        add_repetition(earlier->second, std::move(judged));
      } else {
        merged.emplace(index, std::move(judged));
      }
    }
  }
  if (!options.seed || options.repeat == 1) {
    search.widen(merged, first_seed + options.repeat);
  }
  std::vector<JudgedTest> tests;
  tests.reserve(merged.size());
  for (auto& [index, judged] : merged) {
    tests.push_back(std::move(judged));
  }
  return tests;
}

}  // namespace archmatrix
