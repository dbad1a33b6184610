// The libraries that a failed test could not load, or loaded in place of those it was linked with.
#pragma once

#include "harness/journal/journal.h"
#include "harness/project/built_project.h"
#include "harness/unwind/code_file.h"

namespace archmatrix {

// One sentence for each.
Strings library_troubles(const BuiltProject& built, const Journal& journal,
                         const std::string& output, CodeFiles& files);

}  // namespace archmatrix
