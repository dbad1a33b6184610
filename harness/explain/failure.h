// Explains how a test failed: the calls that failed before it, its crash or where it hung, its
// ranks and its libraries. It reads the test's programs, so the build tree must still be locked.
#pragma once

#include "harness/execute/executor.h"
#include "harness/explain/identify.h"
#include "harness/matrix/matrix.h"
#include "harness/project/built_project.h"
#include "harness/unwind/code_file.h"

namespace archmatrix {

// Fills in the details, site and debug command of a test that ran and failed, and returns how
// its processes ended. `files` keeps what has been read for the next failure.
Deaths explain_failure(const BuiltProject& built, const TestCase& test, const RunRecord& run,
                       CodeFiles& files, Result& result);

}  // namespace archmatrix
