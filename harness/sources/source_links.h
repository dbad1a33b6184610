// Decides where the copies of symbolic links lead, so that a build or a test that follows one finds
// the same files, and cannot reach the user's sources by it.
#pragma once

#include "harness/sources/source_tree.h"

namespace archmatrix {

// Fills in each link's text, and lists in `tree.outside` what must be copied along with the tree.
void redirect_links(SourceTree& tree, const fs::path& original_root);

}  // namespace archmatrix
