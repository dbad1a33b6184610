// The programs on this machine that a target is made of.
#pragma once

#include "harness/targets/compilers.h"
#include "harness/targets/target.h"

namespace archmatrix {

struct Tools {
  fs::path cc;
  fs::path cxx;
  fs::path emulator;   // empty for a native target
  fs::path libraries;  // the folder of a cross target's libc
  // The bundle that holds GCC and binutils; empty if they are the host's or the user's.
  fs::path root;
  // The target's flags, and what its compiler needs to produce code for it.
  Strings flags;
  // What a dynamic link needs besides.
  Strings loader_flags;

  bool is_clang() const;
  // Changes whenever the code that the compilers produce may change.
  std::string compiler_identity() const;
};

// Those that `setup` must fetch for the target, unless they are there.
std::vector<Bundle> bundles_for(const Target& target);
// Throws an Error that names what is missing, and the command that installs it.
Tools find_tools(const Target& target);
// One of the target's binary tools, such as "ar".
std::optional<fs::path> find_binary_tool(const Target& target, const Tools& tools,
                                         const std::string& name);
// A copy of a folder of toolchains/ that holds an `as`, which passes its work to the target's own.
fs::path copy_assembler(const std::string& name, const Target& target, const Tools& tools);

// A program that `archmatrix setup` installs, or an Error that says so.
fs::path required_program(const std::string& name);

}  // namespace archmatrix
