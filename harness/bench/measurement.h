// Reads what Google Benchmark reports.
#pragma once

#include "harness/matrix/matrix.h"

namespace archmatrix {

// Takes the subject from a name of the form SUITE.SUBJECT.CASE or function<Subject>.
Benchmark benchmark_named(const std::string& name, const std::string& target);

// Fills in the figures from the JSON of one benchmark's run, and gives true. If that holds an
// error, a skip or no result, it says so in `verdict` instead.
bool read_measurement(const std::string& report, Benchmark& benchmark, Result& verdict);

}  // namespace archmatrix
