// A target made ready for use: a folder in the cache with compiler wrappers, the runtime and the
// emulator's root. Inside launch(), with environment(), the machine looks like the target: `cc`
// builds for it and its programs just run.
#pragma once

#include "harness/support/process.h"
#include "harness/toolchain/tools.h"

namespace archmatrix {

// What a project needs beyond the compilers.
struct Needs {
  Strings packages;
  Strings optional_packages;
  Strings libraries;  // see test_libraries.h
};

// What toolchains/probe.c measured, and the `compiler` and `emulator` versions.
using Facts = std::map<std::string, std::string>;

// Text files, by their path within a toolchain's folder.
using GeneratedFiles = std::map<fs::path, std::string>;

struct Toolchain {
  Target target;
  Tools tools;
  fs::path folder;
  fs::path sysroot;
  // Further folders with include/ and lib/: the user's prefix, and the test libraries.
  std::vector<fs::path> prefixes;
  Facts facts;

  fs::path cc() const { return folder / "bin/cc"; }
  fs::path cxx() const { return folder / "bin/c++"; }
  fs::path profile() const { return folder / "profile"; }

  // The user's environment, less what would lead a build or a test astray, plus the target.
  Environment environment() const;
  Strings launch(const Strings& command, bool unprivileged = false) const;
  Command command(const Strings& arguments, const fs::path& in_folder) const;
};

// Throws an Error if a tool is missing or the target is not what it claims to be, and NoPackages.
Toolchain prepare_toolchain(const Target& target, const Needs& needs);
// The compilers and the emulator alone, with their traits unchecked.
Toolchain unchecked_toolchain(Target target);

}  // namespace archmatrix
