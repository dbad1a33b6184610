// What this machine has of Debian, if anything.
#pragma once

#include "harness/support/files.h"
#include "harness/support/text.h"

namespace archmatrix {

// The only one for which compilers and tools are fetched.
constexpr const char* kHostArchitecture = "amd64";

// Such as "bookworm"; empty if this is not Debian.
const std::string& host_release();
bool host_has_packages(const Strings& packages);
// curl, bsdtar, gpgv or patchelf: the release archive's own, or else the host's.
fs::path fetching_tool(const std::string& name);

// The `mirror` setting, which $ARCHMATRIX_MIRROR overrides.
void set_mirror(const std::string& mirror);
// A URL or a folder: the one that was chosen, or this machine's Debian source, or the one that was
// recorded when archmatrix was built.
std::string debian_mirror();

}  // namespace archmatrix
