// The red cells of a matrix, grouped so that one problem is told once.
#pragma once

#include "harness/matrix/matrix.h"

namespace archmatrix {

// Tests that came to the same status, for the same reason, on the same targets.
struct Finding {
  Strings tests;
  Strings targets;
  const Result* example;
  Strings failing_cases = {};  // of the example

  // "pool.wraps and 2 more: crashes on ppc64, mips".
  std::string headline() const;
  // The labelled lines under the headline.
  std::vector<Detail> lines(const fs::path& report_folder) const;
};

// The problems that have one cause, or that look alike where none is known.
struct CauseGroup {
  std::string title;
  Strings tests;
  Strings targets;
  size_t cells = 0;
  Finding first;

  // "byte order: 60 red cells, 20 tests on ppc64, mips".
  std::string headline() const;
  // Its tests, and a few lines on the first.
  std::vector<Detail> lines() const;
};

// What a change broke comes first.
std::vector<Finding> findings(const Matrix& matrix);
// In the same order, and then the largest first.
std::vector<CauseGroup> by_cause(const std::vector<Finding>& problems);

// The labelled lines that tell of one cell.
std::vector<Detail> lines_of(const Result& result, const fs::path& report_folder);

}  // namespace archmatrix
