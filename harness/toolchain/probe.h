// A target proves its traits: toolchains/probe.c measures them with the target's own compilers
// and emulator, once for each version of those.
#pragma once

#include "harness/toolchain/toolchain.h"

namespace archmatrix {

struct Measurement {
  std::string trait;
  std::string declared;
  std::string measured;
  // Other traits describe the usual compiler, and a user's flags may rightly change them.
  bool is_binding;

  bool agrees() const { return declared == measured; }
  std::string disagreement() const {
    return trait + " is declared " + declared + " but measures " + measured;
  }
};

Facts measure_facts(const Toolchain& toolchain);
std::vector<Measurement> compare_traits(const Traits& declared, const Facts& facts);
// The facts, or an Error that names each binding trait that differs from its declaration.
Facts prove_traits(const Toolchain& toolchain);

}  // namespace archmatrix
