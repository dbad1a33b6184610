#include "harness/check/base.h"
#include "harness/check/known_results.h"
#include "harness/cli/progress.h"
#include "harness/cli/request.h"
#include "harness/diagnose/diagnose.h"
#include "harness/matrix/compare.h"
#include "harness/run/assemble.h"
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

}  // namespace

int check_command(const Options& options) {
  if (options.project.suites) {
    throw Error("check compares a project with its own history, and takes no --suites");
  }
  if (options.bisects && !options.patch.empty()) {
    throw Error("--bisect needs commits, and --patch has none");
  }
  const Request request = request_from(options);
  const std::string base_commit = resolve_commit(request.project, options.base);
  std::optional<Checkout> patched;
  std::optional<Project> project = request.project;
  if (!options.patch.empty()) {
    project =
        patched.emplace(request.project, "patched").at(base_commit, fs::absolute(options.patch));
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
  std::vector<TargetResults> results;
  {
    Progress progress(request.targets.size());
    results = evaluate_all(session, *project, request.targets, tests, progress);
  }
  Matrix matrix = assemble_matrix(*project, results);
  try {
    throw_if_interrupted();
    Base base(session, request.project, request.tests,
              {base_commit, options.finds_fixes, uses_earlier_results});
    {
      BaseProgress progress(request.targets.size());
      base.compare(matrix, results, progress);
    }
    diagnose(session, *project, results, request.tests, Seconds(options.diagnose_seconds), matrix);
    base.excuse_old_flakiness(matrix, results);
    if (options.bisects) {
      base.bisect(matrix, results);
    }
    remember_results(*project, results, matrix, request.tests);
  } catch (const Interrupted&) {
    // The report says that it is partial.
  }
  publish(matrix, results, options, request.out);
  const int code = exit_code_of_change(matrix);
  if (code < 2) {
    fmt::print("Compared with {}, {}.\n", base_commit.substr(0, 12),
               code == 0 ? "the change breaks nothing"
                         : "the change breaks what is marked regressed, or new and failing");
  }
  return code;
}

}  // namespace archmatrix
