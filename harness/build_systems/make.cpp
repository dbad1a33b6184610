// Plain makefiles, with or without a hand-written configure script.
#include "harness/build_systems/make.h"

#include "harness/support/error.h"

namespace archmatrix {
namespace {

bool has_makefile(const fs::path& folder) {
  return fs::exists(folder / "Makefile") || fs::exists(folder / "makefile") ||
         fs::exists(folder / "GNUmakefile");
}

bool uses_make(const Project& project) {
  return has_makefile(project.folder) || fs::is_regular_file(project.folder / "configure");
}

std::optional<BuildFailure> configure_for_make(const Workspace& workspace) {
  if (!workspace.prepare_script("configure")) {
    return std::nullopt;
  }
  Strings configure{"./configure"};
  append(configure, workspace.project.build_arguments());
  return failure_of(workspace.step(workspace.command(configure, workspace.source)));
}

Build build_with_make(const Workspace& workspace) {
  Build built;
  // One job at a time: nothing says that this makefile is safe in parallel.
  const Strings variables = fs::is_regular_file(workspace.project.folder / "configure")
                                ? Strings{}
                                : workspace.project.build_arguments();
  remove_generated_sources(workspace, variables);
  Strings make{"make", "--keep-going"};
  append(make, variables);
  const ProcessResult ran = workspace.step(workspace.command(make, workspace.source));
  // Where the default goal runs the tests too, their failure is not the build's.
  const bool tests_failed =
      !shows_compile_error(ran.output) &&
      Pattern(R"(\*\*\* \[.*(check|test)s?\] |Target '(check|test)s?' not remade)")
          .found_in(ran.output);
  if (!tests_failed) {
    built.failure = failure_of(ran);
  }
  add_check_target(workspace, variables, built);
  return built;
}

}  // namespace

Strings MakeCall::with(const Strings& more_arguments) const {
  Strings command(exported.empty() ? 0 : 1, "env");
  for (const auto& [name, value] : exported) {
    command.push_back(fmt::format("{}={}", name, value));
  }
  command.emplace_back("make");
  append(command, arguments);
  append(command, more_arguments);
  return command;
}

MakeCall sub_make_of(const Workspace& workspace, const fs::path& folder, MakeCall call) {
  const std::string script = R"(env -0; printf 'archmatrix-part\0'; exec "$@")";
  const std::string rule = R"(archmatrix-show: ; @printf '\0archmatrix-part\0'; env -0; )"
                           R"(printf '%s\0' archmatrix-part $(AM_MAKEFLAGS) archmatrix-part)";
  Strings command{"sh", "-c", script, "sh"};
  append(command, call.with({"--eval=" + rule, "archmatrix-show"}));
  // The output has four parts: the environment before make, make's messages, the environment in a
  // recipe, and the arguments for a sub-make.
  std::vector<Strings> parts(1);
  for (const std::string& word :
       words(workspace.step(workspace.command(command, folder)).output, {"\0", 1})) {
    if (word == "archmatrix-part") {
      parts.emplace_back();
    } else {
      parts.back().push_back(word);
    }
  }
  parts.resize(4);
  static const Pattern of_make("^(GNU)?(MAKE(FLAGS|LEVEL|OVERRIDES|_[A-Z]+)|MFLAGS)$");
  const Environment before = parse_environment(parts[0]);
  for (const auto& [name, value] : significant_environment(parse_environment(parts[2]))) {
    if (!of_make.found_in(name) && (!before.contains(name) || before.at(name) != value)) {
      call.exported[name] = value;
    }
  }
  append(call.arguments, parts[3]);
  return call;
}

MakeRules read_make_rules(const Workspace& workspace, const fs::path& folder,
                          const MakeCall& call) {
  // Asking about a goal of our own prints the rules without running any.
  const Strings make = call.with({"--print-data-base", "--question", "--no-builtin-rules",
                                  "--eval=archmatrix-nothing:", "archmatrix-nothing"});
  const std::string listing = workspace.step(workspace.command(make, folder)).output;
  static const Pattern assignment("^ *[^ =]+ *[:+?!]*= ");
  MakeRules rules;
  MakeRule* rule = nullptr;
  bool is_continued = false;
  for (const std::string& line : lines(std::string_view(listing).substr(
           std::min(listing.rfind("\n# Files\n"), listing.size())))) {
    const size_t colon = line.find(':');
    if (rule != nullptr && (is_continued || line.starts_with('\t'))) {
      rule->recipe += line + "\n";
      is_continued = line.ends_with('\\');
    } else if (!line.starts_with('#') && colon != std::string::npos) {
      rule = &rules[line.substr(0, colon)];
      const std::string rest =
          line.substr(std::min(line.find_first_not_of(':', colon), line.size()));
      if (mentions(rest, "=") && assignment.found_in(rest + " ")) {
        rule->sets_variables = true;
      } else {
        append(rule->prerequisites, words(rest, " |"));
      }
    }
  }
  return rules;
}

void remove_generated_sources(const Workspace& workspace, const Strings& variables) {
  std::map<fs::path, MakeRules> rules;
  Strings remove{"rm", "-f", "--"};
  for (const SourceFile& file : workspace.project.sources.files) {
    if (!file.is_untracked || file.type != fs::file_type::regular ||
        !(is_source_code(file.path) || file.path.ends_with(".mk") || file.path.ends_with(".mak"))) {
      continue;
    }
    const fs::path copy = workspace.folder / file.name_in_copy();
    for (fs::path folder = copy.parent_path(); is_inside(folder, workspace.source);
         folder = folder.parent_path()) {
      if (!rules.contains(folder)) {
        rules[folder] =
            has_makefile(folder) ? read_make_rules(workspace, folder, {variables}) : MakeRules();
      }
      if (const auto rule = rules[folder].find(copy.lexically_relative(folder));
          rule != rules[folder].end() && !rule->second.recipe.empty() &&
          !workspace.steps->was_configured(file.name_in_copy())) {
        remove.push_back(copy);
      }
    }
  }
  if (remove.back() != "--") {
    workspace.step(workspace.command(remove, workspace.source));
  }
}

TestCase opaque_test(const std::string& name, const Strings& command, const fs::path& folder,
                     const Build& build) {
  const auto read_verdict = [build_failed = build.failure.has_value()](ProcessResult& ran) {
    if (ran.succeeded()) {
      return Verdict::kPassed;
    }
    // Such a command often compiles its tests first.
    const bool is_unbuilt =
        shows_compile_error(ran.output) ||
        (build_failed && Pattern("not found$|No such file or directory$").found_in(ran.output));
    return is_unbuilt ? Verdict::kUnbuilt : Verdict::kFailed;
  };
  return {.name = name,
          .command = command,
          .folder = folder,
          .read_verdict = read_verdict,
          .is_whole_suite = true};
}

void add_check_target(const Workspace& workspace, const Strings& variables, Build& build) {
  MakeRules rules = read_make_rules(workspace, workspace.source, {variables});
  for (const std::string target : {"check", "test", "tests"}) {
    if (!rules[target].recipe.empty() || !rules[target].prerequisites.empty()) {
      Strings command{"make", "--keep-going", target};
      append(command, variables);
      build.tests.push_back(opaque_test("make " + target, command, workspace.source, build));
      return;
    }
  }
  build.hint = "the makefile has no `check` or `test` target; set `test` in archmatrix.toml";
}

const BuildSystem kMake{"make", true, uses_make, configure_for_make, build_with_make};

}  // namespace archmatrix
