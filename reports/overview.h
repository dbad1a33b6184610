// A matrix condensed for people: suites × targets, and the cells that need a word, grouped so that
// one problem is told once. The terminal and Markdown reports both show this.
#pragma once

#include "reports/findings.h"

namespace archmatrix {

struct SuiteRow {
  std::string name;
  size_t tests = 0;
  std::vector<Tally> cells;  // one for each target
};

struct Overview {
  std::vector<SuiteRow> suites;
  // Explains the symbols, if the table shows several counts in a cell.
  std::string legend;
  Tally total;
  Tally cases;  // those inside tests, which `total` leaves out
  std::vector<Finding> problems;
  // A line for each reason of a skip or a known failure.
  Strings excuses;
  Strings notes;
  Strings changes;
};

// A table of more than `most_rows` suites shows those that fare alike as one.
Overview overview_of(const Matrix& matrix, size_t most_rows);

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
