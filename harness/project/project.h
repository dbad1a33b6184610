// What a run is about: a folder with a build system, or loose source files.
#pragma once

#include "harness/project/settings.h"
#include "harness/sources/source_tree.h"
#include "harness/toolchain/toolchain.h"

namespace archmatrix {

struct BuildSystem;

// With this build argument, the bundled suites are their benchmarks in place of their tests.
constexpr const char* kSuiteBenchmarks = "-DARCHMATRIX_BENCHMARKS=ON";

// A checkout that stands for the user's own work tree.
struct StandIn {
  fs::path original;
  fs::path checkout;

  // Rewrites each path into the work tree, in an argument or a variable's value, to point into the
  // checkout.
  std::string redirect(std::string text) const;
};

// How the command line names a project.
struct ProjectChoice {
  std::vector<fs::path> paths;
  bool suites = false;
  fs::path settings_file;
  Strings build_arguments;
  // Nothing that an earlier run built is used.
  bool is_clean = false;
  // Set if the paths are in a checkout of ours.
  StandIn stand_in = {};
};

struct Project {
  ProjectChoice choice;  // with absolute paths
  fs::path folder;
  std::vector<fs::path> loose_files;
  Settings settings;
  SourceTree sources;
  const BuildSystem* build_system = nullptr;
  Needs needs;
  // Whether its build files may depend on the size or the time of a file.
  bool asks_for_file_times = false;
  bool asks_for_time_of_day = false;
  // Names this project's place in the cache.
  std::string identity;

  // Those of archmatrix.toml, then those of the command line.
  Strings build_arguments() const;
  // Whether one target's tests may run beside each other, and so in any order.
  bool runs_tests_in_parallel() const { return settings.parallel || !loose_files.empty(); }
};

Settings settings_for(const ProjectChoice& choice);
Project open_project(const ProjectChoice& choice);

}  // namespace archmatrix
