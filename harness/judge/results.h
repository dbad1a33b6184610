// What became of the tests on one target.
#pragma once

#include <chrono>

#include "harness/journal/journal.h"
#include "harness/matrix/matrix.h"
#include "harness/toolchain/toolchain.h"

namespace archmatrix {

using Instant = std::chrono::steady_clock::time_point;

struct JudgedTest {
  std::string name;
  Strings labels = {};
  Strings programs = {};
  bool is_placeholder = false;
  Result result = {};

  // Null for most tests that passed, since a run may have very many.
  std::shared_ptr<const Journal> kept_journal = {};
  // How long the test held the shared names in its journal.
  Instant from = {};
  Instant until = {};

  const Journal& journal() const {
    static const Journal empty;
    return kept_journal ? *kept_journal : empty;
  }
};

// By the test's place in the build.
using JudgedTests = std::map<size_t, JudgedTest>;

struct TargetResults {
  Target target;
  Facts facts = {};
  std::vector<JudgedTest> tests = {};  // of the selected tests
  std::vector<TestRow> defined = {};   // names and labels, selected or not
  std::string hint = {};
  fs::path toolchain = {};
  fs::path workspace = {};
  std::vector<fs::path> shared_libraries = {};  // those that the project built

  // Why no test could be listed: an error, a skip, a failed configuration or an interrupt.
  std::optional<Result> obstacle = {};
  // The first build failure, if no test accounts for it.
  std::optional<Result> stray_failure = {};
  // The programs whose tests are known, and those that did not build.
  Strings listed_programs = {};
  std::map<std::string, Result> broken_programs = {};

  bool is_green() const {
    return !obstacle && !stray_failure &&
           std::none_of(tests.begin(), tests.end(),
                        [](const JudgedTest& test) { return fails_run(test.result.status); });
  }
};

}  // namespace archmatrix
