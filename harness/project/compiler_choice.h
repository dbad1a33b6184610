// The compilers that the user asks for, by CC and CXX or by a build argument. They become the
// targets' compilers, and the build is then given the wrappers, which carry each target's flags.
#pragma once

#include "harness/project/settings.h"

namespace archmatrix {

// Takes the choice from the environment, then the settings, then the arguments; the last wins.
void apply_compiler_choice(const Strings& build_arguments, Settings& settings);

// The arguments, with a wrapper wherever they name a compiler.
Strings with_wrapped_compilers(Strings build_arguments);

}  // namespace archmatrix
