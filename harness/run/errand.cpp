#include "harness/run/errand.h"

#include "harness/run/test_run.h"

namespace archmatrix {
namespace {

// On a native target, the project's programs differ from the host's tools only in where they are.
bool reached_target(const Execution& execution, const Workspace& workspace, const Errand& errand) {
  const std::vector<Strings> starts = execution.journal.records("start", 2);
  return std::any_of(starts.begin(), starts.end(), [&](const Strings& start) {
    if (workspace.toolchain.target.has_own_code()) {
      return start[1] == "target";
    }
    const fs::path program = fs::weakly_canonical(errand.folder / start[2]);
    return is_inside(program, fs::canonical(workspace.folder)) ||
           is_inside(program, fs::weakly_canonical(errand.folder));
  });
}

void collect_programs(const fs::path& folder, std::vector<fs::path>& programs) {
  for (const fs::path& entry : entries_of(folder)) {
    const std::string name = entry.filename();
    if (fs::is_symlink(entry) || contains({"CMakeFiles", "meson-private", ".git"}, name)) {
      continue;
    }
    if (fs::is_directory(entry)) {
      collect_programs(entry, programs);
    } else if (access(entry.c_str(), X_OK) == 0 && !name.ends_with(".so") &&
               !mentions(name, ".so.") && is_machine_code(entry)) {
      // Libtool hides a program behind a script that finds its libraries.
      const fs::path script = folder.parent_path() / name;
      programs.push_back(folder.filename() == ".libs" && fs::exists(script) ? script : entry);
    }
  }
}

}  // namespace

ErrandResult run_errand(Session& session, const BuiltProject& built, const Errand& errand) {
  const Workspace& workspace = built.workspace();
  const TemporaryFolder temporary;
  Command command{
      .arguments = workspace.toolchain.launch({}, !workspace.project.settings.privileged),
      .folder = errand.folder,
      .environment = errand.variables,
      .timeout = default_timeout(workspace, errand.timeout)};
  command.environment["TMPDIR"] = temporary.path();
  command.environment.merge(workspace.environment());
  const TestCase test{.name = errand.command.front(), .command = errand.command};

  const Scheduler::Grant turn = session.scheduler().acquire(errand.demand);
  Execution execution = execute(test, built, command, session.scratch_path());
  execution.completion.survivors.reset();
  execution.journal.remove_leftovers();

  const Completion& completion = execution.completion;
  Result result = conclude(test, execution, completion.succeeded() ? "Passed" : "Failed");
  result.reason = built.with_user_paths(result.reason);
  result.seconds = completion.time.count();
  result.log = session.store_log(built.with_user_paths(completion.output));
  return {result, completion.output, reached_target(execution, workspace, errand)};
}

std::vector<fs::path> built_programs(const BuiltProject& built) {
  std::vector<fs::path> programs;
  collect_programs(built.workspace().build, programs);
  return programs;
}

}  // namespace archmatrix
