// Finds and recognises the compilers on this machine.
#pragma once

#include "harness/debian/catalogue.h"

namespace archmatrix {

// The compiler itself, never a wrapper.
std::optional<fs::path> find_compiler(const std::string& name);
bool is_clang(const fs::path& compiler);
// The C++ compiler that goes with a C compiler, and the reverse.
std::string cxx_beside(const fs::path& cc);
std::string cc_beside(const fs::path& cxx);
// Whether the program is this machine's usual "gcc" or "g++" by some name, or a wrapper for it.
bool is_usual_compiler(const std::string& program, const std::string& usual);
// The GCC that is nearest to this machine's, so that a version is not mistaken for an architecture.
// Of two as near, or if there is none, the newer.
const ToolchainChoice& usual_toolchain();

}  // namespace archmatrix
