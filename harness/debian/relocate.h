// Makes unpacked Debian packages work away from the root folder.
#pragma once

#include "harness/debian/catalogue.h"

namespace archmatrix {

// Merges /lib and /bin into /usr, as Debian does, and turns absolute links into relative ones.
void settle_layout(const fs::path& root);
// For a bundle that is unpacked in `draft`, and will be renamed to `root`. Its programs then use
// its own C library, whatever the host has.
void relocate(const Bundle& bundle, const fs::path& draft, const fs::path& root);

// Files and links.
std::vector<fs::path> files_under(const fs::path& folder);

// In a bundle's folder.
constexpr const char* kProgramsFolder = "programs";
constexpr const char* kHostLoader = "lib64/ld-linux-x86-64.so.2";
constexpr const char* kHostLibraries = "usr/lib/x86_64-linux-gnu";

}  // namespace archmatrix
