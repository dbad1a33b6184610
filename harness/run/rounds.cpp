// All the runs of one target's tests: the repetitions, and the search for ordering faults.
#include "harness/run/ordering_search.h"
#include "harness/run/repetition.h"
#include "harness/run/test_run.h"
#include "harness/support/interrupt.h"

namespace archmatrix {

std::vector<Outcome> run_tests(Session& session, const BuiltProject& built,
                               const TestOptions& options, Observer& observer) {
  OrderingSearch search(built, [&](const std::set<std::string>& names, const Trial& trial,
                                   std::optional<Seconds> timeout) {
    TestOptions again = options;
    again.selection = {.names = names};
    again.timeout = options.timeout ? options.timeout : timeout;
    Observer silent;
    return run_once(session, built, again, trial, silent, 0);
  });
  const int first_seed = options.seed.value_or(1);
  Outcomes merged;
  for (int round = 0; round < options.repeat && (round == 0 || !interrupted()); ++round) {
    Outcomes outcomes = run_once(session, built, options, {first_seed + round}, observer,
                                 round == 0 ? static_cast<size_t>(options.repeat) : 0);
    if (outcomes.empty()) {
      break;
    }
    if (!options.before_start) {
      search.judge(outcomes, first_seed + round);
    }
    for (auto& [index, outcome] : outcomes) {
      if (const auto earlier = merged.find(index); earlier != merged.end()) {
        add_repetition(earlier->second, std::move(outcome));
      } else {
        merged.emplace(index, std::move(outcome));
      }
    }
  }
  if (!options.seed || options.repeat == 1) {
    search.widen(merged, first_seed + options.repeat);
  }
  std::vector<Outcome> outcomes;
  outcomes.reserve(merged.size());
  for (auto& [index, outcome] : merged) {
    outcomes.push_back(std::move(outcome));
  }
  return outcomes;
}

}  // namespace archmatrix
