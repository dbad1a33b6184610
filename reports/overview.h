// A matrix condensed for people: suites × targets, and the cells that need a word, grouped so that
// one problem is told once. The terminal and Markdown reports both show this.
#pragma once

#include "harness/matrix/matrix.h"

namespace archmatrix {

struct SuiteRow {
  std::string name;
  size_t tests = 0;
  std::vector<Tally> cells;  // one for each target
};

// Tests that came to the same status, for the same reason, on the same targets.
struct Finding {
  Strings tests;
  Strings targets;
  const Result* example;

  // "pool.wraps and 2 more: crashes on ppc64, mips".
  std::string headline() const;
  // The labelled lines under the headline.
  std::vector<Detail> lines(const fs::path& report_folder) const;
};

struct Overview {
  std::vector<SuiteRow> suites;
  Tally total;
  std::vector<Finding> problems;
  // A line for each reason of a skip or a known failure.
  Strings excuses;
  Strings notes;
  Strings changes;
};

Overview overview_of(const Matrix& matrix);

// The labelled lines that tell of one cell.
std::vector<Detail> lines_of(const Result& result, const fs::path& report_folder);
// Why the matrix is not the whole story.
Strings warnings_about(const Matrix& matrix);

struct Passage {
  std::string title;
  Strings lines;
};

// What a report leads with after a comparison with earlier runs: regressions, fixes, flaky tests,
// and the trend.
std::vector<Passage> history_passages(const Matrix& matrix);

}  // namespace archmatrix
