// Fetches what a set of targets needs from Debian, into the user's own folder. The targets' twins
// come too: experiments on byte order need them.
#pragma once

#include "harness/targets/target_table.h"
#include "harness/toolchain/toolchain.h"

namespace archmatrix {

void set_up(const TargetTable& table, const std::vector<Target>& targets, bool dry_run);
// Makes the folder a mirror from which a machine that has nothing can be set up.
void fill_mirror(const TargetTable& table, const std::vector<Target>& targets, const Needs& needs,
                 const fs::path& folder);

}  // namespace archmatrix
