// What the harness asks of CMake, Meson, make and the rest: build as much as can be built, and
// list the tests. Each is one file that defines one BuildSystem.
#pragma once

#include "harness/project/incremental_build.h"
#include "harness/project/project.h"
#include "harness/project/test_case.h"
#include "harness/support/error.h"

namespace archmatrix {

// How much of a project to build.
struct BuildScope {
  // If not empty, only these programs are needed.
  Strings programs = {};
  // Only the names of the tests are needed.
  bool lists_only = false;
  bool configures_only = false;
  // A step that is still running then is an Error.
  std::optional<std::chrono::steady_clock::time_point> deadline = {};

  bool is_whole() const { return programs.empty() && !lists_only && !configures_only; }
};

// One project on one target.
struct Workspace {
  const Project& project;
  const Toolchain& toolchain;
  fs::path folder;
  fs::path source;  // the copy of the project's folder
  fs::path build;
  int cores;
  BuildScope scope;
  IncrementalBuild* steps = nullptr;

  Environment environment() const;
  // A command of the build, inside the target.
  Command command(const Strings& arguments, const fs::path& in_folder) const;
  // Runs it, and records what it reads and writes. All that shapes the tree must come through here.
  ProcessResult step(const Command& command, Division division = Division::kWhole) const {
    return steps->run(command, division);
  }
  Division division_of_generator() const {
    return project.asks_for_file_times ? Division::kWhole : Division::kWholeOfGenerator;
  }
  // Whether the project's folder has this script. If so, it is made executable.
  bool prepare_script(const std::string& name) const;
};

struct BuildSystem {
  const char* name;
  bool builds_in_source;
  bool (*recognises)(const Project&);
  // Skipped while nothing that it read has changed.
  std::optional<BuildFailure> (*configure)(const Workspace&);
  Build (*build)(const Workspace&);
};

extern const BuildSystem kLooseFiles;
extern const BuildSystem kCommands;
extern const BuildSystem kCMake;
extern const BuildSystem kMeson;
extern const BuildSystem kAutotools;
extern const BuildSystem kMake;

// Thrown for a folder in which no build system recognises anything.
class NotAProject : public Error {
 public:
  using Error::Error;
};

Strings build_system_names();
const BuildSystem& build_system_for(const Project& project);

// Nothing if the step succeeded. Throws an Error if the fault is the machine's, not the project's.
std::optional<BuildFailure> failure_of(const ProcessResult& step);
BuildFailure failure_in(const std::string& output);
// Whether a compiler or linker reported an error in this output.
bool shows_compile_error(const std::string& output);

}  // namespace archmatrix
