// What the build systems that end in make have in common.
#pragma once

#include "harness/project/build_system.h"

namespace archmatrix {

// A start of make, with what the makefiles above it pass down.
struct MakeCall {
  Strings arguments = {};
  Environment exported = {};

  Strings with(const Strings& more_arguments) const;
};

struct MakeRule {
  Strings prerequisites;
  std::string recipe;
  bool sets_variables = false;  // for itself and its prerequisites
};
using MakeRules = std::map<std::string, MakeRule>;

// The explicit rules of the folder's makefile, as make has read them.
MakeRules read_make_rules(const Workspace& workspace, const fs::path& folder, const MakeCall& call);

// How an Automake makefile, itself started by `call`, starts make again.
MakeCall sub_make_of(const Workspace& workspace, const fs::path& folder, MakeCall call);

// Removes from the copy the code and settings that the user's own `make` generated, for the host.
void remove_generated_sources(const Workspace& workspace, const Strings& variables);

// One test for a command that runs all of a project's tests and does not say which.
TestCase opaque_test(const std::string& name, const Strings& command, const fs::path& folder,
                     const Build& build);

// `make check` or else `make test`, if the makefile has either.
void add_check_target(const Workspace& workspace, const Strings& variables, Build& build);

}  // namespace archmatrix
