// Asks git about a repository, without changing it.
#pragma once

#include "harness/support/process.h"

namespace archmatrix {

Command git_command(const fs::path& folder, const Strings& arguments);
// The output of a git command that only reads; nothing if it fails.
std::optional<std::string> ask_git(const fs::path& folder, const Strings& arguments);
// The files that `git ls-files` lists with these options, from the folder and with no final slash.
Strings git_files(const fs::path& folder, const Strings& options);
Strings ignored_by_git(const fs::path& folder);

}  // namespace archmatrix
