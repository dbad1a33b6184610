// Gives a failure its identity; see matrix/identity.h.
#pragma once

#include "harness/explain/source_lines.h"
#include "harness/matrix/matrix.h"
#include "harness/project/test_case.h"
#include "harness/project/user_paths.h"

namespace archmatrix {

// A process of the test that a signal ended.
struct CrashSite {
  std::string signal;
  std::string site;  // "function file:line"; empty if it is not known
  bool is_stack_overflow = false;
  bool is_fatal = false;    // it is what ended the test
  std::string caller = {};  // as `site`, for the call that led there
};

// How a test's processes ended.
struct Deaths {
  std::vector<CrashSite> crashes = {};
  // The project's programs that exited with an error, where a script or make ran them.
  Strings failed_programs = {};
};

// For a test that ran and failed, once its cases are known. It keeps the marks that it has.
Strings identify_failure(const Result& result, const std::string& output, const Deaths& deaths,
                         SourceLines& sources);
// A mark for each of the log's errors.
Strings identify_build_failure(const UserPaths& paths, const BuildFailure& failure);

}  // namespace archmatrix
