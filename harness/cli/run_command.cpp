#include <sched.h>

#include "harness/build_systems/cmake_options.h"
#include "harness/check/known_results.h"
#include "harness/cli/commands.h"
#include "harness/cli/progress.h"
#include "harness/cli/request.h"
#include "harness/diagnose/diagnose.h"
#include "harness/matrix/history.h"
#include "harness/matrix/report_folder.h"
#include "harness/run/assemble.h"
#include "harness/run/evaluate.h"
#include "harness/run/shards.h"
#include "harness/support/cache.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"
#include "harness/toolchain/setup.h"

namespace archmatrix {
namespace {

// As under CTest, a trait's label picks targets and any other label picks tests.
Selection narrow(const Options& options, std::vector<Target>& targets) {
  Selection selection;
  for (const std::string& label : options.labels) {
    if (!contains(trait_labels(), label)) {
      selection.labels.emplace_back(label);
      continue;
    }
    std::erase_if(targets, [&](const Target& target) { return !target.answers_to(label); });
    if (targets.empty()) {
      throw Error("none of the chosen targets has the label '{}'", label);
    }
  }
  if (!options.include.empty()) {
    selection.include.emplace(options.include);
  }
  if (!options.exclude.empty()) {
    selection.exclude.emplace(options.exclude);
  }
  return selection;
}

std::string filter_of(const Options& options) {
  Strings filter;
  for (const std::string& label : options.labels) {
    append(filter, {"-L", label});
  }
  append(filter, options.include.empty() ? Strings{} : Strings{"-R", options.include});
  append(filter, options.exclude.empty() ? Strings{} : Strings{"-E", options.exclude});
  return shell_line(filter);
}

std::string why_no_tests(const Options& options, const std::vector<TargetResults>& results) {
  size_t defined = 0;
  std::string hint;
  for (const TargetResults& column : results) {
    defined = std::max(defined, column.defined.size());
    hint = column.hint.empty() ? hint : "; " + column.hint;
  }
  if (std::all_of(results.begin(), results.end(),
                  [](const TargetResults& column) { return column.obstacle.has_value(); })) {
    return "no test ran: " + results.front().obstacle->reason;
  }
  if (defined == 0) {
    return "the project defines no tests" + hint;
  }
  return fmt::format("no test matches {} (the project has {})", filter_of(options), defined);
}

std::optional<MergeNotes> notes_for_merge(const Options& options, const Project& project) {
  if (Shard::parse(options.shard).count == 1) {
    return std::nullopt;
  }
  if (!options.history.empty()) {
    throw Error(
        "a history holds whole runs; give --history to the `report` that merges the shards");
  }
  std::vector<Target> whole_run = options.chosen_targets(project.settings);
  narrow(options, whole_run);
  MergeNotes notes = notes_before_run(project, whole_run);
  notes.terms[kRunIdTerm] = options.run_id.empty() ? run_id_of_job() : options.run_id;
  notes.terms["--timeout"] = fmt::format("{}", options.timeout);
  notes.terms["--repeat"] = fmt::format("{}", options.repeat);
  notes.terms["version of archmatrix"] = ARCHMATRIX_VERSION;
  return notes;
}

}  // namespace

int Options::cores() const {
  cpu_set_t allowed;
  if (jobs > 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
    return std::max(jobs, 1);
  }
  return CPU_COUNT(&allowed);
}

std::vector<Target> Options::chosen_targets(const Settings& settings) const {
  return targets.empty() ? settings.default_targets() : settings.table.select(targets);
}

Request request_from(const Options& options) {
  const ProjectChoice choice = options.options_from.empty()
                                   ? options.project
                                   : with_options_of(options.options_from, options.project);
  const Settings settings = settings_for(choice);
  Request request{options.chosen_targets(settings), {.repeat = options.repeat}, {}, options.out};
  request.tests.takes_shortcuts = true;
  request.tests.seed = options.seed;
  request.tests.selection = narrow(options, request.targets);
  request.targets = Shard::parse(options.shard).share_of(request.targets);
  if (options.timeout > 0) {
    request.tests.timeout = Seconds(options.timeout);
  }
  if (options.setup) {
    set_up(settings.table, request.targets, false);
  }
  request.project = open_project(choice);
  remember_project(request.project.choice);
  if (request.out.empty()) {
    request.out = CacheEntry("reports/" + request.project.identity).folder();
  }
  prepare_report_folder(request.out);
  return request;
}

void show_report(Matrix& matrix, const fs::path& out) {
  matrix.partial |= interrupted();
  // Even an empty report replaces the last one, which a script might take for this run's.
  store_report(matrix, out);
  if (!matrix.tests.empty()) {
    fmt::print("\n{}Reports: {}\n", render_terminal(matrix, out, style_of(STDOUT_FILENO)),
               one_line(out.native()));
    std::fflush(stdout);
  }
}

void publish(Matrix& matrix, const std::vector<TargetResults>& results, const Options& options,
             const fs::path& out) {
  show_report(matrix, out);
  if (const std::string problem =
          matrix.tests.empty() ? why_no_tests(options, results) : emptiness(matrix);
      !problem.empty()) {
    fmt::print(stderr, "archmatrix: {}\n", printable(problem));
  }
}

int run_command(const Options& options) {
  const auto [targets, tests, project, out] = request_from(options);
  std::optional<MergeNotes> notes = notes_for_merge(options, project);
  if (notes) {
    // If this run is killed, the last one's report must not be merged in its place.
    Matrix unfinished{.commit = project.sources.commit,
                      .shard = Shard::parse(options.shard).name(),
                      .partial = true,
                      .time = time_now(),
                      .selection = filter_of(options),
                      .merge = notes};
    store_report(unfinished, out);
  }
  if (!options.history.empty()) {
    prepare_folder(options.history);
  }
  Session session(options.cores());
  Progress progress(targets.size());
  std::vector<TargetResults> results = evaluate_all(session, project, targets, tests, progress);
  Matrix matrix = assemble_matrix(project, results);
  diagnose(session, project, results, tests, Seconds(options.diagnose_seconds), progress, matrix);
  progress.finish();
  if (!interrupted()) {
    remember_results(project, results, matrix, tests);
  }
  matrix.selection = filter_of(options);
  if (notes) {
    add_results(*notes, results);
  }
  // The matrix now holds these results; free them before the reports are rendered.
  for (TargetResults& column : results) {
    column.tests = std::vector<JudgedTest>();
  }
  if (notes) {
    matrix.merge = std::move(notes);
    matrix.shard = Shard::parse(options.shard).name();
    show_report(matrix, out);
    if (matrix.tests.empty()) {
      fmt::print("Shard {} has no tests to run; the merge still needs its report.\n", matrix.shard);
    }
    return exit_code(matrix);
  }
  try {
    if (!options.history.empty()) {
      compare_with_past(matrix, runs_in_history(options.history), project.folder);
    }
  } catch (const Interrupted&) {
    // The report says that it is partial.
  }
  publish(matrix, results, options, out);
  const bool all_skipped =
      std::none_of(matrix.tests.begin(), matrix.tests.end(), [](const TestRow& test) {
        return std::any_of(test.results.begin(), test.results.end(),
                           [](const auto& cell) { return cell.second.status != Status::kSkip; });
      });
  const bool applies_nowhere = all_skipped && (!matrix.tests.empty() || results.front().obstacle);
  const int code =
      applies_nowhere && options.skip_code != 0 ? options.skip_code : exit_code(matrix);
  if (!options.history.empty()) {
    add_to_history(std::move(matrix), options.history);
  }
  return code;
}

}  // namespace archmatrix
