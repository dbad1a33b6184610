// The programs on this machine that a target is made of.
#pragma once

#include "harness/targets/compilers.h"
#include "harness/targets/target.h"

namespace archmatrix {

struct Tools {
  fs::path cc;
  fs::path cxx;
  fs::path emulator;  // empty for a native target
  // The target's flags, and what its compiler needs to produce code for it.
  Strings flags;

  bool is_clang() const;
  // Changes whenever the code that the compilers produce may change.
  std::string compiler_identity() const;
};

// Throws an Error that names what is missing, and the command that installs it.
Tools find_tools(const Target& target);
// A program that `archmatrix setup` installs, or an Error that says so.
fs::path required_program(const std::string& name);

std::optional<fs::path> find_emulator(const std::string& name);
// Where `setup` unpacks emulators: for every user if run by root.
fs::path emulator_folder(bool for_every_user);

}  // namespace archmatrix
