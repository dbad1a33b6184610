// Names the measured trait that separates the pairs of an exchange that fail from those that pass.
#pragma once

#include "harness/matrix/matrix.h"
#include "harness/toolchain/toolchain.h"

namespace archmatrix {

struct Pairing {
  const Facts& writer;
  const Facts& reader;
  Result& read;
};

// Gives each failed read its cause. The pairs are those in which the read command ran, and a
// target's round trip is the pair that has the same Facts object on both sides.
void explain_failed_reads(const std::vector<Pairing>& pairs);

}  // namespace archmatrix
