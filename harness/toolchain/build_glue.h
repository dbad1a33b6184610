// Tells CMake, Meson and pkg-config about a toolchain.
#pragma once

#include "harness/toolchain/toolchain.h"

namespace archmatrix {

GeneratedFiles build_glue(const Toolchain& toolchain);
void add_build_glue(const Toolchain& toolchain, Environment& environment);

// What bin/meson adds to the environment, so that Meson takes the machine for the target.
Environment meson_variables(const Toolchain& toolchain, Environment environment);

// One argument of a CMake command, whatever the text holds.
std::string cmake_quote(const std::string& text);

}  // namespace archmatrix
