// What a build gives: its tests, and what could not be built.
#pragma once

#include "harness/support/process.h"

namespace archmatrix {

struct BuildFailure {
  std::string diagnostic;  // the first error
  std::string log;
};

// What a test runner says of one test: CTest, or the driver of Automake or Meson.
enum class Verdict {
  kPassed,
  kSkipped,
  kFailed,
  kLacksPattern,         // of PASS_REGULAR_EXPRESSION
  kHasForbiddenPattern,  // of FAIL_REGULAR_EXPRESSION
  kUnbuilt,              // the driver failed to compile it
  // The runner did not start these.
  kDisabled,
  kNotRun,  // a fixture failed, or a required file is missing
  kUnstartable,
};

struct TestCase {
  std::string name;
  Strings labels = {};
  Strings command = {};
  fs::path folder = {};
  // As the project states it, for native speed.
  std::optional<Seconds> timeout = {};
  int cores = 1;
  bool runs_alone = false;
  Strings locks = {};
  // Handed to CTest as they are.
  std::map<std::string, Strings> properties = {};
  // For a command that wraps the test: reads the verdict from its ending, and may add to its
  // output.
  std::function<Verdict(ProcessResult&)> read_verdict = {};

  // The build products that the command names, relative to the build folder.
  Strings programs = {};
  std::optional<BuildFailure> unbuilt = {};
  // Stands for the tests of a program that did not build, and so could not list them.
  bool is_placeholder = false;
  bool is_whole_suite = false;  // such as `make check`
  // A command that the project's runner runs before or after whichever tests are chosen.
  enum class Hook { kNone, kBefore, kAfter };
  Hook hook = Hook::kNone;

  std::string properties_digest() const {
    Strings parts;
    for (const auto& [property, values] : properties) {
      append(parts, {property, digest(values)});
    }
    return digest(parts);
  }

  bool uses_fixture() const {
    return std::any_of(properties.begin(), properties.end(), [](const auto& property) {
      return property.first.starts_with("FIXTURES_");
    });
  }
};

struct Build {
  std::vector<TestCase> tests;
  // The first thing that went wrong, if anything did.
  std::optional<BuildFailure> failure = {};
  // The products that could not be built, by absolute path.
  std::map<fs::path, BuildFailure> broken = {};
  // What to try if there are no tests.
  std::string hint = {};
  std::vector<fs::path> shared_libraries = {};
  // The file that tells CTest which resources there are to share out among tests.
  std::string resource_file = {};
};

}  // namespace archmatrix
