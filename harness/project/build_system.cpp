#include "harness/project/build_system.h"

#include "harness/support/error.h"

namespace archmatrix {
namespace {

// In order of precedence.
const BuildSystem* const kBuildSystems[] = {&kLooseFiles, &kCommands,  &kCMake,
                                            &kMeson,      &kAutotools, &kMake};

const Pattern& compile_error() {
  static const Pattern pattern(
      // A test's own "file:line: error:" has no column. Of the tools', only these two lack one.
      "^[^ ].*:[0-9]+:([0-9]+: (fatal )?[eE]rror: | Error: | error: unterminated ).*|^.*: "
      "undefined reference to .*|"
      "^.*ld: (cannot find|error:) .*|^.*: multiple definition of .*|"
      "^[^ ]*(gcc|g\\+\\+|cc1|cc1plus|clang|<command-line>): (fatal )?error: .*");
  return pattern;
}

std::string first_diagnostic(const std::string& log) {
  static const Pattern cmake_error("^CMake Error.*(\n+  .*){0,4}");
  static const Pattern other_error("^.*(ERROR:|[eE]rror:|\\*\\*\\* ).*");
  for (const Pattern* pattern : {&cmake_error, &compile_error(), &other_error}) {
    if (const std::optional<Strings> match = pattern->match(log)) {
      return abridge(join(words(match->front()), " "), 600);
    }
  }
  return abridge(last_lines(log, 1), 600);
}

// A build folder holds programs and configure results for the host, and its makefiles write to the
// folder itself.
void refuse_build_folder(const Project& project, const BuildSystem* system) {
  const fs::path& folder = project.folder;
  const bool has_own_rules = system != nullptr && system != &kMake && system != &kCommands;
  const auto has = [&](const char* name) { return fs::exists(folder / name); };
  const bool is_generated = has("CMakeCache.txt") || has("meson-private") || has("config.status") ||
                            is_generated_makefile(folder / "Makefile");
  const bool has_sources = has("configure") || has("configure.ac") || has("meson.build") ||
                           (has("CMakeLists.txt") &&
                            (system == &kCommands || !is_generated_makefile(folder / "Makefile")));
  if (!has_own_rules && is_generated && !has_sources) {
    throw Error(
        "{} is a build folder, configured for this machine. Name the top folder of the sources, "
        "and give the build's options after `--`.",
        folder.string());
  }
}

}  // namespace

Strings build_system_names() {
  return {kCMake.name, kMeson.name, kAutotools.name, kMake.name};
}

const BuildSystem& build_system_for(const Project& project) {
  const std::string& chosen = project.settings.build_system;
  for (const BuildSystem* system : kBuildSystems) {
    const bool is_allowed = chosen.empty() || chosen == system->name || system == &kLooseFiles;
    if (is_allowed && system->recognises(project)) {
      refuse_build_folder(project, system);
      return *system;
    }
  }
  refuse_build_folder(project, nullptr);
  if (!chosen.empty()) {
    throw NotAProject("archmatrix.toml asks for {}, but {} has no such build files", chosen,
                      project.folder.string());
  }
  throw NotAProject(
      "{} has no CMakeLists.txt, meson.build, configure or Makefile. Name source files, "
      "give `build` and `test` commands in archmatrix.toml, or try `archmatrix run --suites`.",
      project.folder.string());
}

BuildFailure failure_in(const std::string& output) {
  const std::string log = without_colours(output);
  static const Pattern machine_fault(
      "^.*(No space left on device|Disk quota exceeded|Killed signal terminated program|"
      "internal compiler error|archmatrix(-launch)?: cannot ).*");
  if (const std::optional<Strings> match = machine_fault.match(log)) {
    throw Error("the build could not run: {}", match->front());
  }
  return {first_diagnostic(log), log};
}

std::optional<BuildFailure> failure_of(const ProcessResult& step) {
  if (step.succeeded()) {
    return std::nullopt;
  }
  if (step.timed_out) {
    throw Error("the time ran out");
  }
  return failure_in(trim(step.output).empty() ? step.describe() : step.output);
}

bool shows_compile_error(const std::string& output) {
  return compile_error().found_in(without_colours(output));
}

Environment Workspace::environment() const {
  Environment variables = toolchain.environment();
  // A build that calls git must find the copy's history or none, never the user's repository.
  std::erase_if(variables, [](const auto& entry) {
    return contains({"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}, entry.first);
  });
  variables["GIT_CEILING_DIRECTORIES"] = folder;
  for (const auto& [name, value] : project.settings.environment) {
    variables[name] = name == "PATH" ? (toolchain.folder / "bin").string() + ":" + value : value;
  }
  for (auto& [name, value] : variables) {
    value = project.choice.stand_in.redirect(value);
  }
  return variables;
}

Command Workspace::command(const Strings& arguments, const fs::path& in_folder) const {
  Command step{
      .arguments = toolchain.launch(arguments), .folder = in_folder, .environment = environment()};
  if (scope.deadline) {
    step.timeout = *scope.deadline - std::chrono::steady_clock::now();
  }
  step.environment["PWD"] = in_folder;
  // Diagnostics are parsed, so they must be in English.
  step.environment["LANGUAGE"] = "en";
  return step;
}

bool Workspace::prepare_script(const std::string& name) const {
  const char* script = R"(test -f "$0" && { test -x "$0" || chmod u+x "$0"; })";
  return step(command({"sh", "-c", script, name}, source)).succeeded();
}

}  // namespace archmatrix
