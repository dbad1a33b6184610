// Autoconf projects, with or without Automake.
#include "harness/build_systems/automake_tests.h"
#include "harness/support/error.h"

namespace archmatrix {
namespace {

bool uses_autotools(const Project& project) {
  return fs::exists(project.folder / "configure.ac") || fs::exists(project.folder / "configure.in");
}

std::optional<BuildFailure> generate_configure(const Workspace& workspace) {
  if (!find_program("autoreconf")) {
    throw Error("this project needs autoreconf; run `archmatrix setup`");
  }
  Command generate = workspace.command({"autoreconf", "--install", "--force"}, workspace.source);
  generate.environment["NOCONFIGURE"] = "1";
  std::optional<BuildFailure> failure = failure_of(workspace.step(generate));
  // The project's own script may prepare what autoreconf needs.
  for (const char* script : {"autogen.sh", "bootstrap", "bootstrap.sh", "buildconf"}) {
    if (failure && workspace.prepare_script(script)) {
      generate.arguments = workspace.toolchain.launch({workspace.source / script});
      failure = failure_of(workspace.step(generate));
    }
  }
  return failure;
}

std::optional<BuildFailure> configure_with_autotools(const Workspace& workspace) {
  // A checkout's times do not say whether a committed configure script is current; make decides.
  if (!workspace.prepare_script("configure")) {
    if (std::optional<BuildFailure> failure = generate_configure(workspace)) {
      return failure;
    }
  }
  Strings command{"./configure"};
  append(command, workspace.project.build_arguments());
  return failure_of(workspace.step(workspace.command(command, workspace.source)));
}

Build build_with_autotools(const Workspace& workspace) {
  Build built;
  remove_generated_sources(workspace, {});
  if (fs::exists(workspace.source / "Makefile.am") ||
      fs::exists(workspace.source / "GNUmakefile.am")) {
    make_in_parallel(workspace, workspace.source, {"make"}, built);
    add_automake_tests(workspace, built);
  } else {
    built.failure =
        failure_of(workspace.step(workspace.command({"make", "--keep-going"}, workspace.source)));
    add_check_target(workspace, {}, built);
  }
  return built;
}

}  // namespace

const BuildSystem kAutotools{"autotools", true, uses_autotools, configure_with_autotools,
                             build_with_autotools};

}  // namespace archmatrix
