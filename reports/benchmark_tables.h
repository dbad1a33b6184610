// A matrix's benchmarks as tables for people, with what carries over to hardware first: counters,
// then ratios between subjects on one target, and times last.
#pragma once

#include "harness/matrix/matrix.h"

namespace archmatrix {

struct BenchmarkTable {
  std::string title;
  // The heading, then a row for each benchmark: its name, and a cell for each target.
  std::vector<Strings> rows;
};

// None if the matrix has no benchmarks.
std::vector<BenchmarkTable> benchmark_tables(const Matrix& matrix);

}  // namespace archmatrix
