#include "harness/run/round.h"

#include "harness/explain/failure.h"
#include "harness/judge/known_failures.h"
#include "harness/plan/passes.h"
#include "harness/run/case_collector.h"
#include "harness/run/dispatcher.h"
#include "harness/toolchain/compiler_wrappers.h"
#include "runtime/protocol/journal.h"

namespace archmatrix {
namespace {

std::vector<fs::path> source_files(const Workspace& workspace) {
  std::vector<fs::path> files = workspace.project.loose_files;
  for (const SourceFile& file : workspace.project.sources.files) {
    if (file.type == fs::file_type::regular) {
      files.push_back(workspace.folder / file.name_in_copy());
    }
  }
  return files;
}

class Round {
 public:
  Round(Session& session, const BuiltProject& built, const TestOptions& options, const Trial& trial,
        Observer& observer)
      : session_(session),
        built_(built),
        workspace_(built.workspace()),
        options_(options),
        observer_(observer),
        plan_(make_plan(workspace_.project, built.build(), workspace_.toolchain.target, options,
                        trial)),
        cases_(plan_, workspace_.folder),
        sources_([this] { return source_files(workspace_); }) {}

  RoundResults run(const ExecutorFactory& executor_for) {
    for (size_t index = 0; index < plan_.tests.size(); ++index) {
      if (plan_.tests[index].has_row) {
        row_of(index).result.reason = kInterrupted;
      }
    }
    if (rows_.empty()) {
      return {};
    }
    // The first of several rounds announces them all.
    if (plan_.trial.seed == options_.seed.value_or(1)) {
      observer_.will_run(plan_.target.name, rows_.size() * static_cast<size_t>(options_.repeat));
    }
    const Toolchain toolchain = options_.run_as
                                    ? prepare_toolchain(*options_.run_as, workspace_.project.needs)
                                    : workspace_.toolchain;
    const fs::path temporary = session_.scratch().new_path();
    fs::create_directory(temporary);
    ExecutorSetup setup{toolchain, session_.scratch(), &plan_};
    // Where ordering is checked, one round's pass is not yet the verdict, so none is kept.
    if (options_.takes_shortcuts && plan_.target.compiler.memory_model.empty()) {
      leave_out_unreached_tests(toolchain);
      setup.watch.emplace(WatchSetup{
          built_.record(),
          {{session_.scratch().path(), workspace_.folder / kWorkspaceScratch}, temporary}});
    }
    dispatch_to(*executor_for(setup), temporary);
    remove_tree(temporary);
    const Instant now = std::chrono::steady_clock::now();
    for (auto& [index, row] : rows_) {
      row.until = std::min(row.until, now);
    }
    return {std::move(rows_), passes_ && passes_->has_stale_pass()};
  }

 private:
  JudgedTest& row_of(size_t index) {
    const TestCase& test = plan_.build.tests[index];
    return rows_
        .try_emplace(index, JudgedTest{test.name, test.labels, test.programs, test.is_placeholder})
        .first->second;
  }

  void leave_out_unreached_tests(const Toolchain& toolchain) {
    const Seconds timeout = default_timeout(workspace_.project, plan_.target, options_.timeout);
    Passes& passes = passes_.emplace(
        built_.record(),
        digest({digest(toolchain.launch({}, !plan_.is_privileged)),
                std::to_string(timeout.count() * plan_.target.executor.time_factor()),
                digest_of(significant_environment(workspace_.environment())), inherited_state()}));
    const std::optional<Changes> reach = options_.change && options_.repeat == 1
                                             ? reach_of(*options_.change, built_.record())
                                             : std::nullopt;
    for (auto& [index, row] : rows_) {
      const TestCase& test = plan_.build.tests[index];
      const Pass* pass = reach ? passes.find_unreached(test, *reach) : nullptr;
      if (pass == nullptr) {
        passes.forget(test);
        continue;
      }
      row.result = {.status = Status::kPass,
                    .reason = "not run again: the change touches none of its programs and inputs",
                    .seconds = pass->seconds,
                    .cached = true,
                    .log = session_.store_log(built_.paths().translate(pass->output))};
      FinishedTest left_out{.index = index, .result = row.result};
      cases_.read(left_out, built_.paths().generalise(pass->output));
      row.result = std::move(left_out.result);
      plan_.tests[index].is_selected = false;
      plan_.tests[index].has_row = false;
      announce(row);
    }
  }

  void dispatch_to(Executor& executor, const fs::path& temporary) {
    Environment environment = workspace_.environment();
    environment["TMPDIR"] = temporary;
    environment.try_emplace("TEST_PREMATURE_EXIT_FILE",
                            session_.scratch().path() / protocol::kRunningTestsFile);
    const auto on_rerun = [this](const TestCase& test, RerunReason reason) {
      observer_.reruns(plan_.target.name, fmt::format("{}: {}", test.name, describe(reason)));
    };
    dispatch(
        plan_, environment,
        {executor, plan_.build, origins_of(built_), on_rerun, workspace_.project.settings.junit},
        session_.scheduler(), session_.scratch(), std::bind_front(&Round::record, this));
    cases_.complete(executor, session_.scheduler(), sources_, rows_);
  }

  void record(FinishedTest& finished) {
    auto& [index, evidence, result, from, until, folder, environment] = finished;
    const TestCase& test = plan_.build.tests[index];
    RunRecord& run = evidence.run;
    if (passes_ && evidence.was_started) {
      passes_->note_writes(run.files);
      // With --repeat, a later round may fail, so no pass is kept.
      if (run.files && result.status == Status::kPass && !result.is_host_only &&
          options_.repeat == 1) {
        passes_->remember(test, run.process, std::move(*run.files));
      }
    }
    const bool is_quiet_hook = test.hook != TestCase::Hook::kNone && !fails_run(result.status);
    if (is_quiet_hook && !plan_.tests[index].has_row) {
      return;
    }
    if (from != Instant{}) {
      add_log(session_, built_.paths(), test, evidence, result);
    }
    if (plan_.is_explained) {
      explain(finished);
    }
    JudgedTest& row = row_of(index);
    row.result = std::move(result);
    row.from = from;
    row.until = until;
    if (fails_run(row.result.status)) {
      row.kept_journal = std::make_shared<Journal>(std::move(run.journal));
    } else if (!run.journal.shared_names.empty() || !plan_.target.compiler.memory_model.empty()) {
      row.kept_journal =
          std::make_shared<Journal>(Journal{run.journal.shared_names, run.journal.ordering});
    }
    if (!is_quiet_hook) {
      announce(row);
    }
  }

  void explain(FinishedTest& finished) {
    const Evidence& evidence = finished.evidence;
    Result& result = finished.result;
    if (evidence.build_failure) {
      result.identity = identify_build_failure(built_.paths(), *evidence.build_failure);
    }
    if (result.status >= Status::kBuildError || !evidence.was_started) {
      return;
    }
    const std::string unflushed =
        is_failure(result.status) ? evidence.run.journal.unflushed_output() : "";
    const std::string output = built_.paths().generalise(evidence.run.process.output + unflushed);
    if (!unflushed.empty()) {
      constexpr size_t kLinesShown = 8;
      result.details.push_back(
          {"unflushed", trim(last_lines(built_.paths().translate(unflushed), kLinesShown))});
    }
    cases_.read(finished, output);
    if (is_failure(result.status)) {
      const Deaths deaths = explain_failure(built_, plan_.build.tests[finished.index], evidence.run,
                                            code_files_, result);
      result.identity = identify_failure(result, output, deaths, sources_);
    }
  }

  void announce(const JudgedTest& row) const {
    Result shown = fails_run(row.result.status) ? row.result : Result{.status = row.result.status};
    apply_known_failures(workspace_.project.settings, row.name, plan_.target.name, shown);
    observer_.has_run(plan_.target.name, row.name, shown.status);
  }

  Session& session_;
  const BuiltProject& built_;
  const Workspace& workspace_;
  const TestOptions& options_;
  Observer& observer_;
  Plan plan_;
  std::optional<Passes> passes_;
  CaseCollector cases_;
  SourceLines sources_;
  CodeFiles code_files_;
  JudgedTests rows_;
};

}  // namespace

RoundResults run_round(Session& session, const BuiltProject& built, const TestOptions& options,
                       const Trial& trial, Observer& observer,
                       const ExecutorFactory& executor_for) {
  return Round(session, built, options, trial, observer).run(executor_for);
}

void add_log(Session& session, const UserPaths& paths, const TestCase& test,
             const Evidence& evidence, Result& result) {
  const ProcessResult& ran = evidence.run.process;
  const std::string& log = evidence.build_failure ? evidence.build_failure->log : ran.output;
  const bool shows_compilers = evidence.build_failure || test.is_whole_suite;
  result.reason = paths.translate(result.reason);
  result.seconds = ran.time.count();
  result.log = session.store_log(paths.translate(shows_compilers ? with_default_flags(log) : log));
}

}  // namespace archmatrix
