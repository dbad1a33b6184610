// exec, targets and setup.
#include "harness/cli/commands.h"
#include "harness/support/error.h"
#include "harness/toolchain/setup.h"
#include "harness/toolchain/sysroot.h"

namespace archmatrix {
namespace {

std::string readiness(const Target& target) {
  try {
    find_tools(target);
    return "ready";
  } catch (const Error&) {
    return "missing";
  }
}

}  // namespace

int exec_command(const Options& options) {
  const Strings& arguments = options.project.build_arguments;
  if (arguments.empty()) {
    throw Error("exec needs a command: archmatrix exec {} -- COMMAND...", options.target);
  }
  const Settings settings = settings_for(options.project);
  try {
    const Toolchain toolchain = prepare_toolchain(
        settings.table.named(options.target), {settings.packages, settings.optional_packages, {}});
    Command command = toolchain.command(arguments, {});
    for (const auto& [name, value] : settings.environment) {
      command.environment[name] = value;
    }
    replace_process(command);
  } catch (const NoPackages& lack) {
    throw Error("{}", lack.reason);
  }
}

int targets_command(const Options& options) {
  const Settings settings = settings_for(options.project);
  if (options.plain) {
    for (const Target& target : options.chosen_targets(settings)) {
      fmt::print("{} {}\n", target.name, join(target.labels(), " "));
    }
    return 0;
  }
  constexpr const char* kRow = "{:<13} {:<8} {:<7} {:>5}  {:<40} {}\n";
  fmt::print(kRow, "TARGET", "TOOLS", "SET", "PAGES", "LABELS", "STANDS FOR");
  for (const Target& target :
       settings.table.select(options.targets.empty() ? Strings{"all"} : options.targets)) {
    fmt::print(kRow, target.name, readiness(target), settings.table.sets_of(target).front(),
               fmt::format("{}K", target.traits.page_size / 1024), join(target.labels(), " "),
               one_line(target.description));
  }
  return 0;
}

int setup_command(const Options& options) {
  const Settings settings = settings_for(options.project);
  if (options.download_to.empty()) {
    set_up(settings.table, options.chosen_targets(settings), options.dry_run);
  } else {
    fill_mirror(settings.table, options.chosen_targets(settings),
                {settings.packages, settings.optional_packages, {}},
                fs::absolute(options.download_to));
  }
  return 0;
}

}  // namespace archmatrix
