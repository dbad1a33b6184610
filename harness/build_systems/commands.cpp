// Any other project, through the `build` and `test` commands of its archmatrix.toml.
#include "harness/build_systems/make.h"

namespace archmatrix {
namespace {

bool uses_commands(const Project& project) {
  return !project.settings.test_command.empty();
}

std::optional<BuildFailure> configure_nothing(const Workspace& /*workspace*/) {
  return std::nullopt;
}

Build build_with_commands(const Workspace& workspace) {
  const Settings& settings = workspace.project.settings;
  const auto shell = [&](const std::string& script) {
    Strings command{"sh", "-e", "-c", script, "sh"};
    append(command, workspace.project.build_arguments());
    return command;
  };
  Build built{.tests = {},
              .failure = failure_of(workspace.step(
                  workspace.command(shell(settings.build_command), workspace.source)))};
  built.tests.push_back(opaque_test("test", shell(settings.test_command), workspace.source, built));
  built.tests.back().unbuilt = built.failure;
  return built;
}

}  // namespace

const BuildSystem kCommands{"commands", true, uses_commands, configure_nothing,
                            build_with_commands};

}  // namespace archmatrix
