#include "harness/run/single_command.h"

#include "harness/run/dispatcher.h"
#include "harness/run/round.h"

namespace archmatrix {
namespace {

// On a native target, the project's programs differ from the host's tools only in where they are.
bool reached_target(const Journal& journal, const Workspace& workspace, const fs::path& folder) {
  return std::any_of(journal.starts.begin(), journal.starts.end(), [&](const StartedCode& start) {
    if (workspace.toolchain.target.compiler.has_own_code()) {
      return start.is_targets;
    }
    const fs::path program = fs::weakly_canonical(folder / start.file);
    return is_inside(program, fs::canonical(workspace.folder)) ||
           is_inside(program, fs::weakly_canonical(folder));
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

CommandResult run_single_command(Session& session, const BuiltProject& built,
                                 const SingleCommand& command) {
  const Workspace& workspace = built.workspace();
  const TemporaryFolder temporary;
  Environment environment = command.variables;
  environment["TMPDIR"] = temporary.path();
  environment.merge(workspace.environment());
  const TestCase test{.name = command.arguments.front(), .command = command.arguments};
  const std::unique_ptr<Executor> executor =
      make_executor({workspace.toolchain, session.scratch()});
  const TestRunner runner{*executor, built.build(), origins_of(built)};

  const Scheduler::Grant turn = session.scheduler().acquire(command.demand);
  const Evidence evidence = runner.run(
      {test, resolved_command(test, command.folder, environment), command.folder, environment,
       default_timeout(workspace.project, workspace.toolchain.target, command.timeout),
       workspace.project.settings.privileged});
  const ProcessResult& ran = evidence.run.process;
  Result result = judge(test, evidence, ran.succeeded() ? Verdict::kPassed : Verdict::kFailed);
  add_log(session, built.paths(), test, evidence, result);
  return {result, ran.output, reached_target(evidence.run.journal, workspace, command.folder)};
}

std::vector<fs::path> built_programs(const BuiltProject& built) {
  std::vector<fs::path> programs;
  collect_programs(built.workspace().build, programs);
  return programs;
}

}  // namespace archmatrix
