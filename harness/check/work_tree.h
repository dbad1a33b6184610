// Puts a commit of the user's repository into a folder of ours. The folder borrows the repository's
// objects, and never writes to it.
#pragma once

#include "harness/sources/git.h"

namespace archmatrix {

// Runs git in a folder of ours, with no hook. Throws an Error that opens with "cannot <purpose>".
std::string run_git(const fs::path& folder, const Strings& arguments, std::string_view purpose);

// With its submodules and filters. What a partial clone lacks is fetched from its remote.
void check_out(const fs::path& repository, const std::string& commit, const fs::path& folder);
// Brings each submodule to the commit that the folder's index names.
void check_out_submodules(const fs::path& repository, const fs::path& folder);

}  // namespace archmatrix
