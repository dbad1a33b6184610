// Loose source files: each is one program, and one test named after its stem.
#include "harness/build_systems/ninja_build.h"
#include "harness/support/error.h"

namespace archmatrix {
namespace {

constexpr const char* kRules = R"(
rule compile
  command = $compiler -pthread $flags -MD -MF $out.d -x $language -c $in -o $out
  depfile = $out.d
  deps = gcc
rule program_LINKER
  command = $compiler -pthread $in -o $out $flags -lm
)";

std::string ninja_escape(const std::string& text) {
  return replace_all(replace_all(replace_all(text, "$", "$$"), " ", "$ "), ":", "$:");
}

bool is_c(const fs::path& file) {
  return file.extension() == ".c";
}

bool has_loose_files(const Project& project) {
  std::map<fs::path, fs::path> by_stem;
  for (const fs::path& file : project.loose_files) {
    if (fs::is_directory(file)) {
      throw Error("{} is a folder; give one project folder, or only source files", file.string());
    }
    if (!contains({".c", ".cc", ".cpp", ".cxx", ".c++"}, lower_case(file.extension()))) {
      throw Error("{} is not a project folder or a .c or .cpp file", file.string());
    }
    if (file.native().find_first_of("\n\r|") != std::string::npos) {
      throw Error("Ninja cannot build {}: its path holds a line break or '|'", file.string());
    }
    if (const auto [other, is_new] = by_stem.emplace(file.stem(), file); !is_new) {
      throw Error("{} and {} would both be the test '{}'", other->second.string(), file.string(),
                  file.stem().string());
    }
  }
  return !project.loose_files.empty();
}

std::optional<BuildFailure> configure_loose_files(const Workspace& workspace) {
  std::string manifest = fmt::format(
      "flags = {}\n{}", ninja_escape(shell_line(workspace.project.build_arguments())), kRules);
  for (const fs::path& file : workspace.project.loose_files) {
    const std::string program = file_name_for(file.stem());
    manifest += fmt::format(
        "build objects/{0}.o: compile {1}\n  compiler = {2}\n  language = {3}\n"
        "build bin/{0}: program_LINKER objects/{0}.o\n  compiler = {2}\n",
        program, ninja_escape(file), is_c(file) ? "cc" : "c++", is_c(file) ? "c" : "c++");
    fs::create_directories(workspace.build / "scratch" / program);
  }
  write_file(workspace.build / "build.ninja", manifest);
  return std::nullopt;
}

Build build_loose_files(const Workspace& workspace) {
  Build built;
  for (const fs::path& file : workspace.project.loose_files) {
    const std::string program = file_name_for(file.stem());
    built.tests.push_back({.name = file.stem(),
                           .command = {workspace.build / "bin" / program},
                           .folder = workspace.build / "scratch" / program});
  }
  NinjaBuild ninja(workspace);
  if (!ninja.make(workspace.scope.programs, built)) {
    return {.tests = {}, .failure = built.failure};
  }
  ninja.attribute(built);
  return built;
}

}  // namespace

const BuildSystem kLooseFiles{"files", false, has_loose_files, configure_loose_files,
                              build_loose_files};

}  // namespace archmatrix
