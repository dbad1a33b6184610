// Installs what a set of targets needs from Debian. It says first what it will do, uses sudo only
// when a package is missing and we are not root, and never removes a package.
#pragma once

#include "harness/targets/target_table.h"

namespace archmatrix {

// The targets' twins come too: experiments on byte order need them.
void set_up(const TargetTable& table, std::vector<Target> targets, bool dry_run);

}  // namespace archmatrix
