// Delta debugging: the fewest hunks of a change that still make a test fail. It starts nothing
// itself.
#pragma once

#include <functional>

#include "harness/check/hunks.h"

namespace archmatrix {

// What a part of the change does to the test. It is untestable if it does not build, or fails for
// another reason.
enum class Health { kGood, kBad, kUntestable };

struct Culprits {
  // Leaving out any one of these mends the test.
  HunkSet decisive;
  // These are needed too, since without one of them the test cannot be judged.
  HunkSet supporting;
  bool is_minimal = true;  // false if the time ran out

  HunkSet all() const {
    HunkSet hunks = decisive;
    hunks.insert(supporting.begin(), supporting.end());
    return hunks;
  }
};

// Gives nothing once the time has run out.
using HunkTrial = std::function<std::optional<Health>(const HunkSet&)>;

// The test is known to be bad with all of `suspects`, and good with no hunk. The `costly` hunks
// stay in place until the others have been tried.
Culprits minimise(const std::vector<Hunk>& hunks, HunkSet suspects, const HunkTrial& trial,
                  const HunkSet& costly = {});

}  // namespace archmatrix
