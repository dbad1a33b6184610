// The bundles in the user's data folder. One is made under another name and renamed when it is
// whole, so that an interrupt or a second process never meets half of one.
#pragma once

#include "harness/debian/repository.h"

namespace archmatrix {

// The folder that stands for "/" to the bundle's files. That is "/" itself if this machine has the
// same release, and the packages installed.
std::optional<fs::path> root_of(const Bundle& bundle);
// As root_of(), but "/" if this machine has the tool in any version.
std::optional<fs::path> root_of_tool(const Bundle& tool);

Strings packages_of(const Bundle& bundle, const Repository& repository);
void install_bundle(const Bundle& bundle, const Repository& repository);

// Adds the programs of the installed tools to this process's search path, after the host's.
void extend_search_path();

}  // namespace archmatrix
