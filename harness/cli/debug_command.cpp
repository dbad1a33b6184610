#include "harness/cli/commands.h"
#include "harness/debug/debugger.h"
#include "harness/support/cache.h"
#include "harness/support/error.h"
#include "harness/toolchain/sysroot.h"

namespace archmatrix {
namespace {

constexpr std::string_view kSeparator{"\0", 1};

fs::path last_project_file() {
  return cache_folder() / "last-project";
}

std::optional<ProjectChoice> last_project() {
  const Strings saved = fields(read_file_or_empty(last_project_file()), kSeparator);
  if (saved.size() < 3) {
    return std::nullopt;
  }
  const auto divider = std::find(saved.begin() + 2, saved.end(), "--");
  return ProjectChoice{{saved.begin() + 2, divider},
                       !saved[0].empty(),
                       saved[1],
                       {divider == saved.end() ? divider : divider + 1, saved.end()}};
}

Project project_to_debug(const ProjectChoice& written) {
  try {
    return open_project(written);
  } catch (const Error&) {
    std::optional<ProjectChoice> last = last_project();
    if (!written.paths.empty() || written.suites || !written.settings_file.empty() || !last) {
      throw;
    }
    if (!written.build_arguments.empty()) {
      last->build_arguments = written.build_arguments;
    }
    Project project = open_project(*last);
    fmt::print(stderr, "archmatrix: taking the project of the last run, {}\n",
               one_line(project.folder.native()));
    return project;
  }
}

}  // namespace

void remember_project(const ProjectChoice& choice) {
  Strings saved{choice.suites ? "suites" : "", choice.settings_file};
  saved.insert(saved.end(), choice.paths.begin(), choice.paths.end());
  saved.emplace_back("--");
  append(saved, choice.build_arguments);
  update_file(last_project_file(), join(saved, kSeparator));
}

int debug_command(const Options& options) {
  const Project project = project_to_debug(options.project);
  Target target = project.settings.table.named(options.target);
  // -g changes no instruction, so this is still the program that failed.
  target.compiler.trial_flags.emplace_back("-g");
  if (options.unoptimised) {
    target.compiler.trial_flags.emplace_back("-O0");
  }
  try {
    Session session(options.cores());
    const Toolchain toolchain = prepare_toolchain(target, project.needs);
    const BuiltProject built(project, toolchain, options.cores());
    return debug_test(
        session, built,
        {options.test, options.rank, options.program, options.gdb_commands, options.batch});
  } catch (const NoPackages& lack) {
    throw Error("{}", lack.reason);
  }
}

}  // namespace archmatrix
