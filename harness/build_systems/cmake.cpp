// CMake projects: configured for Ninja, with the tests as CTest lists them.
#include <nlohmann/json.hpp>

#include "harness/build_systems/ninja_build.h"
#include "harness/matrix/matrix.h"
#include "harness/support/error.h"
#include "harness/support/places.h"
#include "harness/toolchain/build_glue.h"

namespace archmatrix {
namespace {

using nlohmann::json;

// The properties that CTest acts on and we do not. Any other is only information.
const Strings kCTestProperties{"COST",
                               "DEPENDS",
                               "DISABLED",
                               "ENVIRONMENT",
                               "ENVIRONMENT_MODIFICATION",
                               "FAIL_REGULAR_EXPRESSION",
                               "FIXTURES_CLEANUP",
                               "FIXTURES_REQUIRED",
                               "FIXTURES_SETUP",
                               "GENERATED_RESOURCE_SPEC_FILE",
                               "PASS_REGULAR_EXPRESSION",
                               "REQUIRED_FILES",
                               "SKIP_REGULAR_EXPRESSION",
                               "SKIP_RETURN_CODE",
                               "WILL_FAIL"};

bool uses_cmake(const Project& project) {
  return fs::exists(project.folder / "CMakeLists.txt");
}

// A project may call enable_testing() in a subfolder only.
std::vector<fs::path> test_roots(const fs::path& folder) {
  if (fs::exists(folder / "CTestTestfile.cmake")) {
    return {folder};
  }
  std::vector<fs::path> roots;
  for (const fs::path& entry : entries_of(folder)) {
    if (fs::exists(entry / "cmake_install.cmake") && !fs::is_symlink(entry)) {
      const std::vector<fs::path> below = test_roots(entry);
      roots.insert(roots.end(), below.begin(), below.end());
    }
  }
  return roots;
}

// Whether some tests are only known once their program is built.
bool discovers_tests(const fs::path& build) {
  const fs::recursive_directory_iterator entries(build);
  return std::any_of(fs::begin(entries), fs::end(entries), [](const fs::directory_entry& entry) {
    return entry.path().filename() == "CTestTestfile.cmake" &&
           mentions(read_file(entry), "\ninclude(");
  });
}

// Undoes the escapes of toolchains/list_ctest_tests.cmake.
std::string bytes_of(const json& value) {
  const Strings parts = fields(value.get<std::string>(), "\1");
  std::string bytes = parts.front();
  for (auto part = parts.begin() + 1; part != parts.end(); ++part) {
    bytes += static_cast<char>(std::stoi(part->substr(0, 2), nullptr, 16)) + part->substr(2);
  }
  return bytes;
}

Strings resource_groups(const json& listed) {
  Strings groups;
  for (const json& group : listed) {
    Strings needs;
    for (const json& need : group.at("requirements")) {
      needs.push_back(fmt::format("{}:{}", bytes_of(need.at(".type")), need.at("slots").dump()));
    }
    groups.push_back(join(needs, ","));
  }
  return groups;
}

Strings property_values(const json& value) {
  Strings values;
  for (const json& item : value.is_array() ? value : json::array({value})) {
    values.push_back(item.is_string() ? bytes_of(item) : item.dump());
  }
  return values;
}

void take_property(const std::string& name, const json& value, TestCase& test) {
  if (name == "LABELS") {
    test.labels = property_values(value);
  } else if (name == "WORKING_DIRECTORY") {
    // CTest takes a relative folder from where it is run.
    test.folder /= bytes_of(value);
  } else if (name == "TIMEOUT" || name == "TIMEOUT_AFTER_MATCH") {
    const double seconds = value.is_object() ? value.value("timeout", 0.0) : value.get<double>();
    test.timeout = test.timeout.value_or(Seconds(0)) + Seconds(seconds);
  } else if (name == "PROCESSORS") {
    test.cores = value;
  } else if (name == "RUN_SERIAL") {
    test.runs_alone = value;
  } else if (name == "RESOURCE_LOCK") {
    test.locks = property_values(value);
  } else if (name == "RESOURCE_GROUPS") {
    test.properties[name] = resource_groups(value);
  } else if (contains(kCTestProperties, name)) {
    test.properties[name] = property_values(value);
  }
}

// gtest_discover_tests names a case after its parameter's bytes or address, which differ between
// targets. Its filter names it the same everywhere.
void stabilise_name(TestCase& test) {
  static const Pattern unstable("-byte object <|0x[0-9a-f]{5,}");
  for (const std::string& word : test.command) {
    if (word.starts_with("--gtest_filter=") && unstable.found_in(test.name)) {
      test.name = word.substr(word.find('=') + 1);
    }
  }
}

TestCase parse_test(const json& listed, const Workspace& workspace, const NinjaBuild& ninja) {
  TestCase test{.name = listed.at("name"), .folder = workspace.build};
  const Strings command = property_values(listed.value("command", json::array()));
  test.command.assign(command.begin() + (command.empty() ? 0 : 1), command.end());
  for (const json& property : listed.value("properties", json::array())) {
    take_property(property.at("name"), property.at("value"), test);
  }
  stabilise_name(test);
  if (is_hook_row(test.name)) {
    test.hook = mentions(test.name, "PRE") ? TestCase::Hook::kBefore : TestCase::Hook::kAfter;
    test.folder = workspace.build;
  }
  // GoogleTest's and Catch2's discovery leave this in place of a program that is not there.
  static const Pattern placeholder("^(.*)_NOT_BUILT");
  if (const std::optional<Strings> match = placeholder.match(test.name);
      match && test.command == Strings{test.name}) {
    test.is_placeholder = true;
    if (const std::optional<std::string> program = ninja.program_named((*match)[1])) {
      test.command = {workspace.build / *program};
    }
  } else if (!test.command.empty() && !mentions(test.command[0], "/")) {
    // The old add_test signature names a program in the folder of its CMakeLists.txt.
    const std::optional<std::string> program = ninja.program_named(test.command[0]);
    if (program && !fs::exists(test.folder / test.command[0]) && !find_program(test.command[0])) {
      test.command[0] = workspace.build / *program;
    }
  }
  return test;
}

void take_settings_of_ctest(const Workspace& workspace, Build& built) {
  const auto setting = [&](const char* file, const char* expression) {
    return Pattern(expression)
        .match(read_file_or_empty(workspace.build / file))
        .value_or(Strings(1))
        .back();
  };
  built.resource_file =
      setting("CTestTestfile.cmake", R"re(^set\(CTEST_RESOURCE_SPEC_FILE "(.*)"\)$)re");
  // include(CTest) writes this timeout by default, so it does not count as the project's choice.
  constexpr const char* kUsualTimeout = "1500";
  const std::string timeout = setting("DartConfiguration.tcl", "^TimeOut: ([0-9]+)$");
  for (TestCase& test : built.tests) {
    if (!test.timeout && !timeout.empty() && timeout != kUsualTimeout) {
      test.timeout = Seconds(std::stod(timeout));
    }
  }
}

bool list_tests(const Workspace& workspace, const NinjaBuild& ninja, Build& built) {
  const fs::path listing = workspace.folder / kWorkspaceScratch / "listing";
  std::string script = fmt::format(
      "include({})\n", cmake_quote(home_folder() / "toolchains/list_ctest_tests.cmake"));
  std::string custom;
  for (const char* name : {"CTestCustom.cmake", "CTestCustom.ctest"}) {
    if (custom.empty() && fs::exists(workspace.build / name)) {
      const std::string file = cmake_quote(workspace.build / name);
      script += fmt::format("archmatrix_list_hooks({})\n", file);
      custom = fmt::format(
          "include({})\nunset(CTEST_CUSTOM_PRE_TEST)\nunset(CTEST_CUSTOM_POST_TEST)\n", file);
    }
  }
  for (const fs::path& root : test_roots(workspace.build)) {
    script += fmt::format("subdirs({})\n", cmake_quote(root));
  }
  write_file(listing / "CTestTestfile.cmake", script);
  write_file(listing / "CTestCustom.cmake", custom);
  const ProcessResult ran =
      workspace.step(workspace.command({"ctest", "--show-only=json-v1"}, listing));
  built.tests.clear();
  const size_t start = ran.output.rfind("{\n  \"backtraceGraph\"");
  if (!ran.succeeded() || start == std::string::npos) {
    built.failure = built.failure.value_or(failure_in(ran.output));
    return false;
  }
  // Each test is taken as it is parsed, and then dropped: the whole document would be large.
  const auto take_test = [&](int depth, json::parse_event_t event, const json& listed) {
    const bool is_test =
        depth == 2 && event == json::parse_event_t::object_end && listed.contains("name");
    if (is_test) {
      built.tests.push_back(parse_test(listed, workspace, ninja));
    }
    return !is_test && !(event == json::parse_event_t::key && listed == "backtraceGraph");
  };
  const json rest = json::parse(valid_utf8(ran.output.substr(start)), take_test);
  take_settings_of_ctest(workspace, built);
  ninja.attribute(built);
  return true;
}

std::string options_for_tests(const Workspace& workspace) {
  const Pattern switched_off("^([A-Za-z0-9_]*(TEST|[Tt]est)[A-Za-z0-9_]*):BOOL=(OFF|FALSE|NO|0)$");
  Strings options;
  for (const std::string& line : lines(read_file(workspace.build / "CMakeCache.txt"))) {
    if (const std::optional<Strings> match = switched_off.match(line)) {
      options.push_back(fmt::format("-D{}=ON", (*match)[1]));
    }
  }
  return options.empty() ? "" : "try `archmatrix run -- " + join(options, " ") + "`";
}

// The user's toolchain file is included by ours, which it would otherwise replace.
Strings with_chained_toolchain(const Strings& arguments, const fs::path& source) {
  static const Pattern form("^((-D)?CMAKE_TOOLCHAIN_FILE(:[A-Z]+)?=|--toolchain=)(.+)$");
  Strings chained;
  for (std::string argument : arguments) {
    if (!chained.empty() && (chained.back() == "--toolchain" || chained.back() == "-D")) {
      argument.insert(0, chained.back() == "-D" ? "-D" : "--toolchain=");
      chained.pop_back();
    }
    const std::optional<Strings> match = form.match(argument);
    chained.push_back(
        match ? "-DARCHMATRIX_USER_TOOLCHAIN_FILE=" + (source / match->back()).native() : argument);
  }
  return chained;
}

std::optional<BuildFailure> configure_with_cmake(const Workspace& workspace) {
  Strings configure{required_program("cmake"),
                    "--no-warn-unused-cli",
                    "-S",
                    workspace.source,
                    "-B",
                    workspace.build};
  append(configure, with_chained_toolchain(workspace.project.build_arguments(), workspace.source));
  if (std::none_of(configure.begin(), configure.end(),
                   [](const std::string& word) { return word.starts_with("-G"); })) {
    configure.emplace_back("-GNinja");
  }
  const ProcessResult ran = workspace.step(workspace.command(configure, workspace.source),
                                           workspace.division_of_generator());
  const std::optional<Strings> generator =
      Pattern("^CMAKE_GENERATOR:INTERNAL=(.*)$")
          .match(read_file_or_empty(workspace.build / "CMakeCache.txt"));
  if (generator && generator->back() != "Ninja") {
    throw Error("archmatrix builds CMake projects with Ninja, and the arguments ask for {}",
                generator->back());
  }
  return failure_of(ran);
}

Build build_with_cmake(const Workspace& workspace) {
  Build built;
  NinjaBuild ninja(workspace);
  if (workspace.scope.lists_only && !discovers_tests(workspace.build)) {
    list_tests(workspace, ninja, built);
    return built;
  }
  if (!ninja.make(workspace.scope.programs, built) || !list_tests(workspace, ninja, built)) {
    return built;
  }
  // Projects with a `check` target keep their test programs out of `all`.
  if (const Strings missing =
          workspace.scope.programs.empty() ? ninja.missing_programs(built) : Strings{};
      !missing.empty()) {
    if (!ninja.make(missing, built)) {
      return {.tests = {}, .failure = built.failure};
    }
    list_tests(workspace, ninja, built);
  }
  if (built.tests.empty()) {
    built.hint = options_for_tests(workspace);
    if (built.hint.empty() && fs::exists(workspace.project.folder / "Makefile")) {
      built.hint =
          "CMake was used; if the Makefile has the tests, set build_system = \"make\" in "
          "archmatrix.toml";
    }
  }
  return built;
}

}  // namespace

const BuildSystem kCMake{"cmake", false, uses_cmake, configure_with_cmake, build_with_cmake};

}  // namespace archmatrix
