#include "harness/run/steadiness.h"

#include "harness/matrix/identity.h"

namespace archmatrix {

void widen_by_repetition(Session& session, const Project& project, const Target& target,
                         const TestOptions& options,
                         const std::map<std::string, Result*>& failures) {
  constexpr double kSecondsToSpend = 3;
  constexpr double kSecondsAroundATest = 0.02;
  constexpr double kMostRepetitions = 20;
  TestOptions repeated = options;
  repeated.change.reset();
  repeated.selection = {.names = std::set<std::string>()};
  double seconds = 0;
  for (const auto& [test, result] : failures) {
    // A build fails alike each time, and a hang has only one mark.
    if (result->status != Status::kBuildError && result->status != Status::kTimeout) {
      repeated.selection.names->insert(test);
      seconds += result->seconds + kSecondsAroundATest;
    }
  }
  if (repeated.selection.names->empty()) {
    return;
  }
  repeated.repeat = static_cast<int>(std::clamp(kSecondsToSpend / seconds, 1.0, kMostRepetitions));
  Observer silent;
  const TargetResults column = evaluate(session, project, target, repeated, silent);
  for (const JudgedTest& again : column.tests) {
    if (failures.contains(again.name)) {
      widen_identity(failures.at(again.name)->identity, again.result.identity);
    }
  }
}

}  // namespace archmatrix
