#include "harness/check/base.h"
#include "harness/check/bisect.h"
#include "harness/check/blame.h"
#include "harness/check/known_results.h"
#include "harness/cli/progress.h"
#include "harness/cli/request.h"
#include "harness/diagnose/diagnose.h"
#include "harness/matrix/compare.h"
#include "harness/run/assemble.h"
#include "harness/sources/git.h"
#include "harness/support/interrupt.h"

namespace archmatrix {
namespace {

// Adds "(base)" to the targets' names.
class BaseProgress : public Progress {
 public:
  using Progress::Progress;
  void enters(const std::string& target, const std::string& stage) override {
    Progress::enters(of_base(target), stage);
  }
  void will_run(const std::string& target, size_t tests) override {
    Progress::will_run(of_base(target), tests);
  }
  void has_run(const std::string& target, const std::string& test, Status status) override {
    Progress::has_run(of_base(target), test, status);
  }
  void reruns(const std::string& target, std::string_view why) override {
    Progress::reruns(of_base(target), why);
  }
  void leaves(const std::string& target) override { Progress::leaves(of_base(target)); }

 private:
  static std::string of_base(const std::string& target) { return target + " (base)"; }
};

// Prints the last line, and gives the exit status.
int conclude(const Matrix& matrix, const Options& options, const std::string& named_commit,
             const std::optional<std::string>& fork) {
  constexpr size_t kDigits = 12;
  const int code = exit_code_of_change(matrix);
  if (code == 2) {
    return code;
  }
  const bool is_lossy = loses_coverage(matrix);
  const bool fails = code == 1 || (is_lossy && options.guards_coverage);
  // The base may have mended what the branch only seems to break.
  if (fails && !fork) {
    throw Error(
        "this shallow clone does not show where HEAD left {0}, so the differences may not be the "
        "change's. Run `git fetch --unshallow`, or give --exact-base to compare with {0} as it is",
        options.base);
  }
  const std::string base = fork.value_or(named_commit).substr(0, kDigits);
  fmt::print(
      "Compared with {}{}, {}.\n", base,
      named_commit.starts_with(base) ? "" : " (where HEAD left " + one_line(options.base) + ")",
      code == 1  ? "the change breaks what is marked regressed, or new and failing"
      : is_lossy ? "the change breaks nothing, but loses coverage"
                 : "the change breaks nothing");
  return fails ? 1 : 0;
}

}  // namespace

int check_command(const Options& options) {
  if (options.project.suites) {
    throw Error("check compares a project with its own history, and takes no --suites");
  }
  if (options.bisects && !options.patch.empty()) {
    throw Error("--bisect needs commits, and --patch has none");
  }
  const Request request = request_from(options);
  const std::string named_commit = resolve_commit(request.project, options.base);
  const std::optional<std::string> fork = options.takes_exact_base || !options.patch.empty()
                                              ? named_commit
                                              : merge_base(request.project, named_commit);
  const std::string base_commit = fork.value_or(named_commit);
  std::optional<Checkout> patched;
  std::optional<Project> project = request.project;
  if (!options.patch.empty()) {
    project = patched.emplace(request.project, "patched")
                  .patched(base_commit, fs::absolute(options.patch));
    if (!project) {
      throw Error("{} with the patch has no project to build", options.base);
    }
  }

  const bool uses_earlier_results = !options.no_cache && !options.project.is_clean;
  TestOptions tests = request.tests;
  if (uses_earlier_results) {
    tests.change = changes_since(base_commit, *project);
  }

  Session session(options.cores());
  Progress progress(request.targets.size());
  const std::vector<TargetResults> results =
      evaluate_all(session, *project, request.targets, tests, progress);
  Matrix matrix = assemble_matrix(*project, results);
  if (!options.patch.empty()) {
    matrix.edits = "the patch " + fs::path(options.patch).filename().string();
  } else if (!ask_git(repository_of(*project), {"status", "--porcelain"}).value_or("").empty()) {
    matrix.edits = "uncommitted changes";
  }
  if (!fork) {
    matrix.caveat = fmt::format(
        "This shallow clone does not show where HEAD left {}, so the differences may not be the "
        "change's.",
        options.base);
  }
  try {
    throw_if_interrupted();
    Base base(session, request.project, request.tests,
              {base_commit, options.finds_fixes || options.guards_coverage, uses_earlier_results});
    {
      BaseProgress base_progress(request.targets.size());
      base.compare(*project, matrix, results, base_progress);
    }
    const Seconds budget(options.diagnose_seconds);
    diagnose(session, *project, results, request.tests, budget, progress, matrix);
    base.excuse_old_flakiness(matrix, results);
    blame_hunks(base, *project, results, budget, progress, matrix);
    if (options.bisects) {
      bisect(base, request.project, results, matrix);
    }
    remember_results(*project, results, matrix, request.tests);
  } catch (const Interrupted&) {
    // The report says that it is partial.
  }
  progress.finish();
  publish(matrix, results, options, request.out);
  return conclude(matrix, options, named_commit, fork);
}

}  // namespace archmatrix
