// What a target's compiler sees in place of the host's /usr: folders in the cache, each with its
// own usr/include and usr/lib.
#pragma once

#include "harness/targets/target.h"

namespace archmatrix {

// Thrown for a target that Debian has no build of a package for.
struct NoPackages {
  std::string reason;
};

// The packages and the libraries that they need, unpacked. An optional package is a name, then
// perhaps the only targets that want it. It is left out where it cannot be had.
fs::path package_sysroot(const Target& target, const Strings& packages, const Strings& optional);
// Copies the files that package_sysroot() would download into a folder that can serve as a mirror.
void copy_packages(const Target& target, const Strings& packages, const Strings& optional,
                   const fs::path& mirror);

// Why each optional package that the sysroot lacks was left out.
using MissingPackages = std::map<std::string, std::string>;
MissingPackages missing_packages(const fs::path& sysroot);

// The host's header-only libraries, and nothing else of the host's /usr/include.
fs::path header_only_sysroot();

}  // namespace archmatrix
