// archmatrix.toml, which is optional: every setting has a default.
#pragma once

#include "harness/matrix/matrix.h"
#include "harness/support/pattern.h"
#include "harness/support/process.h"
#include "harness/targets/target_table.h"

namespace archmatrix {

struct KnownFailure {
  Pattern test;
  Strings targets;  // names; empty for every target
  std::string reason;
};

struct Settings {
  TargetTable table = TargetTable::bundled();
  Strings targets;
  std::string build_system;
  Strings build_arguments;
  std::string build_command;
  std::string test_command;
  Strings packages;
  Strings optional_packages;
  Strings exclude;
  Strings host_tools;
  Strings junit;
  Environment environment;
  std::optional<Seconds> timeout;
  bool parallel = false;
  bool privileged = false;
  std::vector<KnownFailure> known_failures;
  Baseline baseline;  // from a file of its own

  // Adds what the file says to what is already set.
  void read(const fs::path& file);
  // The targets of a run that names none.
  std::vector<Target> default_targets() const;
};

// The folder's archmatrix.toml, in any letter case.
std::optional<fs::path> settings_file_in(const fs::path& folder);

}  // namespace archmatrix
