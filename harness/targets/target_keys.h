// Reads the keys of one [target.NAME] table. A key that is absent leaves its value alone.
#pragma once

#include "harness/support/toml_table.h"
#include "harness/targets/target.h"

namespace archmatrix {

void read_traits(TomlTable& table, Traits& traits);
void read_tools(TomlTable& table, Target& target);

}  // namespace archmatrix
