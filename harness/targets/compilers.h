// Finds and recognises the compilers on this machine.
#pragma once

#include "harness/support/files.h"

namespace archmatrix {

// The compiler itself, never a wrapper.
std::optional<fs::path> find_compiler(const std::string& name);
bool is_clang(const fs::path& compiler);
// Whether the program is this machine's usual "gcc" or "g++" by some name, or a wrapper for it.
bool is_usual_compiler(const std::string& program, const std::string& usual);

}  // namespace archmatrix
