#include "harness/diagnose/diagnose.h"

#include "harness/diagnose/cause_search.h"
#include "harness/diagnose/experiment_runner.h"
#include "harness/matrix/case_rows.h"
#include "harness/matrix/compare.h"
#include "harness/matrix/identity.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"

namespace archmatrix {
namespace {

using Index = std::map<std::string_view, const JudgedTest*>;

// Tests that fail in the same place on the same targets.
struct Group {
  std::vector<TestRow*> tests;
};

Facts host_facts(const Project& project) {
  try {
    return prepare_toolchain(project.settings.table.named("host"), {}).facts;
  } catch (const Error&) {
    return {};
  }
}

// Equal for tests that can be diagnosed together: they have the same compiler diagnostic or crash
// site on every target. Empty for any other test.
std::string shared_signature(const TestRow& test) {
  std::string signature;
  for (const auto& [target, result] : test.results) {
    signature +=
        fmt::format("{} {} {}\n", target, info(result.status).name, result.cause.has_value());
    if (result.status == Status::kBuildError) {
      signature += result.reason;
    } else if (result.status == Status::kCrash && !result.site.empty()) {
      signature += result.site;
    } else if (is_failure(result.status)) {
      return "";
    }
  }
  return signature;
}

std::vector<Group> groups_in(Matrix& matrix) {
  std::vector<Group> groups;
  std::map<std::string, size_t> places;
  for (TestRow& test : matrix.tests) {
    if (std::none_of(test.results.begin(), test.results.end(), [](const auto& cell) {
          return is_failure(cell.second.status) && !cell.second.cause &&
                 cell.second.change != change::kStillFailing;
        })) {
      continue;
    }
    const std::string signature = shared_signature(test);
    const auto [place, is_new] =
        places.try_emplace(signature.empty() ? test.name : signature, groups.size());
    if (is_new) {
      groups.emplace_back();
    }
    groups[place->second].tests.push_back(&test);
  }
  return groups;
}

// The host's marks, if the test fails there, and has further failing cases on another target.
Strings failure_hiding_others(const TestRow& test) {
  const auto host = test.results.find("host");
  if (host == test.results.end() || host->second.status != Status::kFail ||
      !names_all_cases(host->second)) {
    return {};
  }
  for (const auto& [target, result] : test.results) {
    for (const std::string& one : new_marks(host->second.identity, result)) {
      if (one.starts_with(mark::kCase)) {
        return host->second.identity;
      }
    }
  }
  return {};
}

// Targets are compared only under one toolchain.
std::map<std::string, Observations> observe_columns(const TestRow& test,
                                                    const std::vector<TargetResults>& results,
                                                    const std::vector<Index>& indexes,
                                                    const Facts& host, const Strings& disregarded) {
  std::map<std::string, Observations> by_toolchain;
  for (size_t column = 0; column < results.size(); ++column) {
    const auto judged = indexes[column].find(test.name);
    Result result = test.results.at(results[column].target.name);
    // The targets that check memory ordering bring their own evidence.
    if (result.cause) {
      continue;
    }
    // A target without the build's row is one whose build succeeded.
    if (test.name == kBuildRow && result.status == Status::kSkip && !results[column].obstacle) {
      result.status = Status::kPass;
    }
    Observation observation =
        observation_of(results[column], result,
                       judged == indexes[column].end() ? nullptr : judged->second, disregarded);
    observation.column = &results[column];
    by_toolchain.try_emplace(observation.target.suffix(), host).first->second.add(observation);
  }
  return by_toolchain;
}

// Where no trait explains a failure, the same target may pass with another toolchain.
std::map<std::string, Conclusion> with_toolchain_blamed(
    const TestRow& test, std::map<std::string, Conclusion> conclusions) {
  for (auto& [target, conclusion] : conclusions) {
    if (conclusion.is_flaky || !contains({"everywhere", "unknown"}, conclusion.cause.kind)) {
      continue;
    }
    for (const auto& [other, result] : test.results) {
      if (result.status == Status::kPass && words(other, "@").at(0) == words(target, "@").at(0)) {
        conclusion.cause = {"toolchain", "likely", "it passes on " + other};
      }
    }
  }
  return conclusions;
}

void record(const Group& failure, const std::map<std::string, Conclusion>& conclusions) {
  for (TestRow* test : failure.tests) {
    for (const auto& [target, conclusion] : conclusions) {
      const auto cell = test->results.find(target);
      if (cell == test->results.end() || cell->second.cause) {
        continue;
      }
      Result& result = cell->second;
      result.cause = conclusion.cause;
      if (conclusion.is_flaky && test == failure.tests.front()) {
        result.status = Status::kFlaky;
        result.reason = "it failed, then passed when rerun; the failure: " + result.reason;
      }
    }
  }
}

}  // namespace

void diagnose(Session& session, const Project& project, const std::vector<TargetResults>& results,
              const TestOptions& options, Seconds budget, Observer& observer, Matrix& matrix) {
  const std::vector<Group> groups = groups_in(matrix);
  if (groups.empty() || interrupted()) {
    return;
  }
  std::vector<Index> indexes(results.size());
  for (size_t column = 0; column < results.size(); ++column) {
    for (const JudgedTest& judged : results[column].tests) {
      indexes[column][judged.name] = &judged;
    }
  }
  const Facts host = host_facts(project);
  ExperimentRunner experimenter(session, project, options, budget);
  const auto search = [&](const Group& group, const Strings& disregarded) {
    const TestRow& test = *group.tests.front();
    for (auto& [suffix, observations] :
         observe_columns(test, results, indexes, host, disregarded)) {
      if (std::any_of(observations.all().begin(), observations.all().end(),
                      [](const Observation& one) { return is_failure(one.status); })) {
        auto conclusions = find_causes(experimenter, test.name, std::move(observations));
        // A case that comes and goes does not make a test flaky that always fails.
        for (auto& [target, conclusion] : conclusions) {
          conclusion.is_flaky = conclusion.is_flaky && disregarded.empty();
        }
        record(group, with_toolchain_blamed(test, std::move(conclusions)));
      }
    }
  };
  std::atomic<size_t> next;
  in_parallel(static_cast<size_t>(session.scheduler().cores()), [&](size_t /*worker*/) {
    for (size_t index = next++; index < groups.size() && !interrupted(); index = next++) {
      const TestRow& test = *groups[index].tests.front();
      if (experimenter.has_time()) {
        observer.investigates(
            fmt::format("finding cause {} of {}: {}", index + 1, groups.size(), test.name));
      }
      // The cases that fail only on some targets come first, and then the rest.
      if (const Strings on_host = failure_hiding_others(test); !on_host.empty()) {
        search(groups[index], on_host);
      }
      search(groups[index], {});
    }
  });
}

}  // namespace archmatrix
