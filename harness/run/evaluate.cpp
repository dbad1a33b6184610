#include "harness/run/evaluate.h"

#include "harness/run/repetition.h"
#include "harness/support/cache.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"
#include "harness/targets/compiler_wrappers.h"
#include "harness/targets/sysroot.h"

namespace archmatrix {
namespace {

Result build_error(Session& session, const BuiltProject& built, const BuildFailure& failure) {
  return {.status = Status::kBuildError,
          .reason = built.with_user_paths(failure.diagnostic),
          .log = session.store_log(built.with_user_paths(with_default_flags(failure.log)))};
}

void note_build(Session& session, const BuiltProject& built, TargetResults& results) {
  const Build& build = built.build();
  const auto as_result = [&](const BuildFailure& failure) {
    return build_error(session, built, failure);
  };
  results.toolchain = built.workspace().toolchain.folder;
  results.hint = build.hint;
  results.workspace = built.workspace().folder;
  results.shared_libraries = build.shared_libraries;
  std::set<std::string> accounted;
  std::set<std::string> listed;
  for (const TestCase& test : build.tests) {
    if (!test.is_placeholder && test.hook == TestCase::Hook::kNone) {
      results.defined.push_back({test.name, test.labels});
      listed.insert(test.programs.begin(), test.programs.end());
    }
    if (!test.unbuilt) {
      continue;
    }
    accounted.insert(test.unbuilt->diagnostic);
    for (const std::string& program : test.programs) {
      if (!results.broken_programs.contains(program)) {
        results.broken_programs.emplace(program, as_result(*test.unbuilt));
      }
    }
  }
  results.listed_programs.assign(listed.begin(), listed.end());
  if (!build.failure) {
    return;
  }
  if (build.tests.empty()) {
    results.obstacle = as_result(*build.failure);
    return;
  }
  for (const Outcome& outcome : results.outcomes) {
    if (outcome.result.status == Status::kBuildError) {
      accounted.insert(outcome.result.reason);
    }
  }
  std::vector<const BuildFailure*> failures{&*build.failure};
  for (const auto& [product, failure] : build.broken) {
    failures.push_back(&failure);
  }
  for (const BuildFailure* failure : failures) {
    if (!accounted.contains(failure->diagnostic) &&
        !accounted.contains(built.with_user_paths(failure->diagnostic))) {
      results.stray_failure = as_result(*failure);
      return;
    }
  }
}

std::vector<fs::path> failure_logs_of(const TargetResults& results) {
  std::vector<fs::path> logs{results.obstacle.value_or(Result{}).log,
                             results.stray_failure.value_or(Result{}).log};
  for (const Outcome& outcome : results.outcomes) {
    if (is_failure(outcome.result.status)) {
      logs.emplace_back(outcome.result.log);
    }
  }
  return logs;
}

using Use = std::function<void(const BuiltProject&, TargetResults&)>;

void build_and_use(Session& session, const Project& project, const BuildScope& scope,
                   Observer& observer, const Use& use, TargetResults& results) {
  const Target& target = results.target;
  Scheduler::Grant builder = session.builders().acquire({});
  observer.enters(target.name, "preparing");
  const Toolchain toolchain = prepare_toolchain(target, project.needs);
  results.facts = toolchain.facts;
  observer.enters(target.name, "building");
  // Each round that finds shared data unfit leaves less of it shared.
  for (const TargetResults blank = results; true; results = blank) {
    const BuiltProject built(project, toolchain, session.scheduler().cores(), scope);
    builder.reset();
    use(built, results);
    if (!built.has_unfit_shared_data(failure_logs_of(results)) || interrupted()) {
      return;
    }
  }
}

// The first test that failed while a test of another target held one of the same names.
std::optional<size_t> first_victim(const TargetResults& results,
                                   const std::vector<TargetResults>& all) {
  for (size_t index = 0; index < results.outcomes.size(); ++index) {
    const Outcome& victim = results.outcomes[index];
    const Strings claims = is_failure(victim.result.status) ? victim.journal.claims() : Strings{};
    const auto collides = [&](const Outcome& other) {
      if (other.until < victim.from || victim.until < other.from) {
        return false;
      }
      const Strings held = other.journal.claims();
      return std::find_first_of(claims.begin(), claims.end(), held.begin(), held.end()) !=
             claims.end();
    };
    for (const TargetResults& other : all) {
      if (!claims.empty() && &other != &results &&
          std::any_of(other.outcomes.begin(), other.outcomes.end(), collides)) {
        return index;
      }
    }
  }
  return std::nullopt;
}

TargetResults attempt(Session& session, const Project& project, const Target& target,
                      const BuildScope& scope, Observer& observer, const Use& use) {
  TargetResults results{target};
  try {
    build_and_use(session, project, scope, observer, use, results);
  } catch (const NoPackages& lack) {
    results.obstacle = {.status = Status::kSkip, .reason = lack.reason};
  } catch (const Interrupted&) {
    results.obstacle = {.status = Status::kNotRun, .reason = kInterrupted};
  } catch (const std::exception& error) {
    results.obstacle = {.status = Status::kError, .reason = error.what()};
  }
  return results;
}

bool is_green(const TargetResults& results) {
  return !results.obstacle && !results.stray_failure &&
         std::none_of(results.outcomes.begin(), results.outcomes.end(),
                      [](const Outcome& outcome) { return fails_run(outcome.result.status); });
}

// Tools report a full disk in too many ways to recognise.
void blame_full_disk(const std::vector<fs::path>& folders, TargetResults& results) {
  constexpr uintmax_t kLeastRoom = 16 << 20;
  for (const fs::path& folder : folders) {
    std::error_code unknown;
    if (fs::space(folder, unknown).available < kLeastRoom) {
      results = {.target = results.target,
                 .obstacle = Result{
                     .status = Status::kError,
                     .reason = fmt::format("the disk that holds {} is full", folder.string())}};
    }
  }
}

// What went wrong while the cache was being deleted is not the project's doing.
TargetResults results_of(Session& session, const Project& project, const Target& target,
                         const BuildScope& scope, Observer& observer, const Use& use) {
  constexpr int kMostAttempts = 3;
  const Scheduler::Grant lane = session.lanes().acquire({});
  TargetResults results;
  for (int count = 1; count <= kMostAttempts; ++count) {
    const std::string cache = cache_incarnation();
    results = attempt(session, project, target, scope, observer, use);
    const bool lost_tree =
        !results.workspace.empty() && !fs::exists(results.workspace / kSourceCopy);
    if (is_green(results) || interrupted() || (cache == cache_incarnation() && !lost_tree)) {
      break;
    }
    results = {
        .target = target,
        .obstacle = Result{.status = Status::kError, .reason = "the cache keeps being deleted"}};
  }
  if (!is_green(results) && !interrupted()) {
    blame_full_disk({cache_folder(), fs::temp_directory_path()}, results);
  }
  observer.leaves(target.name);
  return results;
}

}  // namespace

TargetResults evaluate(Session& session, const Project& project, const Target& target,
                       const TestOptions& given, Observer& observer) {
  TestOptions options = given;
  const auto test = [&](const BuiltProject& built, TargetResults& results) {
    if (!options.scope.lists_only) {
      results.outcomes = run_tests(session, built, options, observer);
    }
    note_build(session, built, results);
  };
  try {
    return results_of(session, project, target, options.scope, observer, test);
  } catch (const StalePass&) {
    options.change.reset();
    return results_of(session, project, target, options.scope, observer, test);
  }
}

TargetResults evaluate_work(Session& session, const Project& project, const Target& target,
                            Observer& observer, const Work& work) {
  const auto work_if_built = [&](const BuiltProject& built, TargetResults& results) {
    if (const std::optional<BuildFailure>& failure = built.build().failure) {
      results.obstacle = build_error(session, built, *failure);
    } else {
      results.outcomes = work(built);
    }
  };
  return results_of(session, project, target, {}, observer, work_if_built);
}

std::vector<TargetResults> evaluate_all(Session& session, const Project& project,
                                        const std::vector<Target>& targets,
                                        const TestOptions& options, Observer& observer) {
  std::vector<TargetResults> all(targets.size());
  in_parallel(targets.size(), [&](size_t index) {
    all[index] = evaluate(session, project, targets[index], options, observer);
  });
  std::map<size_t, size_t> victims;
  for (size_t index = 0; index < all.size(); ++index) {
    if (const std::optional<size_t> victim = first_victim(all[index], all)) {
      victims[index] = *victim;
    }
  }
  for (const auto& [index, victim] : victims) {
    // All of the target's tests, since later ones may build on earlier ones.
    TargetResults again = evaluate(session, project, targets[index], options, observer);
    std::vector<Outcome>& outcomes = all[index].outcomes;
    if (!interrupted() && again.outcomes.size() == outcomes.size()) {
      for (size_t test = 0; test < outcomes.size(); ++test) {
        if (test < victim) {
          add_repetition(outcomes[test], again.outcomes[test]);
        } else {
          outcomes[test] = again.outcomes[test];
        }
      }
    }
  }
  return all;
}

}  // namespace archmatrix
