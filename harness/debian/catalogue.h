// toolchains/debian.toml: the releases of Debian, and the compilers and tools that each supplies.
#pragma once

#include "harness/support/process.h"

namespace archmatrix {

struct Release {
  std::string name;
  Strings keys;  // fingerprints
  // For an architecture that it has dropped, the release whose libraries serve instead.
  std::map<std::string, std::string> borrows = {};
};

// Packages that are unpacked into one folder with all that they depend on, and run from there.
struct Bundle {
  std::string name;
  std::string release;
  Strings packages;
  Strings without = {};
  // These go at the end of the search path.
  Strings programs = {};
  // For those programs. "{root}" stands for the bundle's folder.
  Environment environment = {};
  // Folders that its scripts name by their absolute paths.
  Strings data = {};
  // Further texts to replace in those scripts.
  std::map<std::string, std::string> edits = {};
};

struct ToolchainChoice {
  std::string name;
  std::string release;
  int gcc = 0;    // clang uses its libraries too
  int clang = 0;  // 0 if GCC is the compiler
};

const Release& release_named(const std::string& name);
const std::vector<ToolchainChoice>& toolchain_choices();
const std::vector<Bundle>& tool_bundles();
const Bundle& tool_bundle(const std::string& name);

}  // namespace archmatrix
