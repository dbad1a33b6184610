// GoogleTest, GoogleMock and Google Benchmark, built from Debian's sources once for each compiler
// and only for projects that mention them.
#pragma once

#include "harness/toolchain/toolchain.h"

namespace archmatrix {

// The libraries that this text of a project's build files asks for.
Strings test_libraries_mentioned(const std::string& build_files);

// The prefix in which the library is installed for the toolchain.
fs::path build_test_library(const std::string& name, const Toolchain& toolchain);

}  // namespace archmatrix
