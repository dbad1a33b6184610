// Applies a patch as people make them: by git with or without prefixes, or by `diff -u`.
#pragma once

#include "harness/support/files.h"

namespace archmatrix {

// `folder` is a checkout of the repository, and `subfolder` is the project's place in it. Throws an
// Error if the patch does not apply, leaves something out, or could mean two things.
void apply_patch(const fs::path& patch, const fs::path& repository, const fs::path& folder,
                 const fs::path& subfolder);

}  // namespace archmatrix
