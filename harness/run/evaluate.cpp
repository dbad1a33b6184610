#include "harness/run/evaluate.h"

#include "harness/explain/identify.h"
#include "harness/rerun/rerun.h"
#include "harness/rerun/rounds.h"
#include "harness/support/cache.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"
#include "harness/toolchain/compiler_wrappers.h"
#include "harness/toolchain/sysroot.h"

namespace archmatrix {
namespace {

Result build_error(Session& session, const BuiltProject& built, const BuildFailure& failure) {
  return {.status = Status::kBuildError,
          .reason = built.paths().translate(failure.diagnostic),
          .log = session.store_log(built.paths().translate(with_default_flags(failure.log))),
          .identity = identify_build_failure(built.paths(), failure)};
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
  for (const JudgedTest& judged : results.tests) {
    if (judged.result.status == Status::kBuildError) {
      accounted.insert(judged.result.reason);
    }
  }
  std::vector<const BuildFailure*> failures{&*build.failure};
  for (const auto& [product, failure] : build.broken) {
    failures.push_back(&failure);
  }
  for (const BuildFailure* failure : failures) {
    if (!accounted.contains(failure->diagnostic) &&
        !accounted.contains(built.paths().translate(failure->diagnostic))) {
      results.stray_failure = as_result(*failure);
      return;
    }
  }
}

std::vector<fs::path> failure_logs_of(const TargetResults& results) {
  std::vector<fs::path> logs{results.obstacle.value_or(Result{}).log,
                             results.stray_failure.value_or(Result{}).log};
  for (const JudgedTest& judged : results.tests) {
    if (is_failure(judged.result.status)) {
      logs.emplace_back(judged.result.log);
    }
  }
  return logs;
}

using Use = std::function<void(const BuiltProject&, TargetResults&, Upsets&)>;

// The target's toolchain, its build, and then `use`. Every failure becomes an obstacle.
TargetResults attempt(Session& session, const Project& project, const Target& target,
                      const BuildScope& scope, Observer& observer, const Use& use, Upsets& upsets) {
  TargetResults results{target};
  const std::string cache = cache_incarnation();
  try {
    Scheduler::Grant builder = session.builders().acquire({});
    observer.enters(target.name, "preparing");
    const Toolchain toolchain = prepare_toolchain(target, project.needs);
    results.facts = toolchain.facts;
    observer.enters(target.name, "building");
    const BuiltProject built(project, toolchain, session.scheduler().cores(), scope);
    builder.reset();
    use(built, results, upsets);
    upsets.has_unfit_shared_data = built.has_unfit_shared_data(failure_logs_of(results));
  } catch (const NoPackages& lack) {
    results.obstacle = {.status = Status::kSkip, .reason = lack.reason};
  } catch (const Interrupted&) {
    results.obstacle = {.status = Status::kNotRun, .reason = kInterrupted};
  } catch (const std::exception& error) {
    results.obstacle = {.status = Status::kError, .reason = error.what()};
  }
  upsets.lost_cache = cache != cache_incarnation() ||
                      (!results.workspace.empty() && !fs::exists(results.workspace / kSourceCopy));
  return results;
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

TargetResults results_of(Session& session, const Project& project, const Target& target,
                         const BuildScope& scope, Observer& observer, const Use& use) {
  const Scheduler::Grant lane = session.lanes().acquire({});
  TargetResults results;
  for (TargetReruns reruns; true;) {
    Upsets upsets;
    results = attempt(session, project, target, scope, observer, use, upsets);
    const std::optional<RerunReason> reason =
        interrupted() ? std::nullopt : reruns.after(upsets, results);
    if (!reason) {
      break;
    }
    observer.reruns(target.name, describe(*reason));
  }
  if (!results.is_green() && !interrupted()) {
    blame_full_disk({cache_folder(), fs::temp_directory_path()}, results);
  }
  observer.leaves(target.name);
  return results;
}

std::vector<JudgedTest> run_tests(Session& session, const BuiltProject& built,
                                  const TestOptions& options, Observer& observer, Upsets& upsets) {
  const auto run_requested = [&](const RoundRequest& request) {
    TestOptions chosen = options;
    if (request.names) {
      chosen.selection = {.names = request.names};
      chosen.timeout = options.timeout ? options.timeout : request.timeout;
    }
    Observer silent;
    RoundResults round =
        run_round(session, built, chosen, request.trial, request.names ? silent : observer);
    upsets.has_stale_pass = upsets.has_stale_pass || round.has_stale_pass;
    return std::move(round.tests);
  };
  return run_rounds(options, built.workspace().toolchain.target.compiler.memory_model,
                    built.paths(), run_requested);
}

}  // namespace

TargetResults evaluate(Session& session, const Project& project, const Target& target,
                       const TestOptions& given, Observer& observer) {
  TestOptions options = given;
  const auto test = [&](const BuiltProject& built, TargetResults& results, Upsets& upsets) {
    if (!options.scope.lists_only) {
      results.tests = run_tests(session, built, options, observer, upsets);
    }
    // The next attempt leaves nothing out.
    if (upsets.has_stale_pass) {
      options.change.reset();
    }
    note_build(session, built, results);
  };
  return results_of(session, project, target, options.scope, observer, test);
}

TargetResults evaluate_work(Session& session, const Project& project, const Target& target,
                            Observer& observer, const Work& work) {
  const auto work_if_built = [&](const BuiltProject& built, TargetResults& results, Upsets&) {
    if (const std::optional<BuildFailure>& failure = built.build().failure) {
      results.obstacle = build_error(session, built, *failure);
    } else {
      results.tests = work(built);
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
  for (const auto& [index, victim] : find_clashes(all)) {
    observer.reruns(targets[index].name, describe(RerunReason::kNameClash));
    const TargetResults again = evaluate(session, project, targets[index], options, observer);
    if (!interrupted()) {
      merge_after_clash(all[index], again, victim);
    }
  }
  return all;
}

}  // namespace archmatrix
