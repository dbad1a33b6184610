// Builds runtime/preload for a target, once per compiler.
#pragma once

#include "harness/toolchain/tools.h"

namespace archmatrix {

// A folder with, for an emulated target, libarchmatrix-runtime.so.
fs::path guest_runtime(const Target& target, const Tools& tools);

// Few projects link statically, so the first such link compiles its runtime, with this command.
Strings static_runtime_command(const Tools& tools, const fs::path& runtime);
// The compiler arguments that then link it in.
Strings static_runtime_arguments(const fs::path& runtime);

}  // namespace archmatrix
