// Whose code a test ran. A program that the project built with another compiler than the target's
// runs as well as any, and proves nothing about the target.
#pragma once

#include "harness/journal/journal.h"
#include "harness/project/built_project.h"

namespace archmatrix {

// Where a project's own programs can be.
struct CodeOrigins {
  // Without this, any program is as good as the target's.
  bool target_has_own_code = false;
  fs::path workspace = {};
  fs::path sources = {};
  int64_t configuration_time = 0;
  Strings host_tools = {};
};

CodeOrigins origins_of(const BuiltProject& built);

bool ran_target_code(const Journal& journal, const CodeOrigins& origins);

// The first program or library of the project's that the test ran and that is not the target's. The
// system's tools do not count, nor those that `host_tools` names, nor generators of source code.
std::optional<fs::path> foreign_program(const Journal& journal, const CodeOrigins& origins);

}  // namespace archmatrix
