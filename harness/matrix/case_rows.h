// The cases that ran inside a test. Every stage keeps them in their test's cell, and only a report
// gives them rows, named "TEST::CASE". Such a row is red only where its test is.
#pragma once

#include "harness/matrix/matrix.h"

namespace archmatrix {

constexpr std::string_view kCaseSeparator = "::";
// The reason of a case that its test announced, but neither named nor finished.
constexpr const char* kNeverReported = "its test ended before it reported this case";
constexpr const char* kAcceptedByRunner = "the case fails, and its test passes all the same";
// The label of the detail that says why a test's cases are not all known.
constexpr const char* kCasesNote = "rows";

// Whether the cell names every case that the test has on its target.
bool names_all_cases(const Result& test);

// Moves the cases into rows that follow their test's. A test of one case stays one row.
void add_case_rows(Matrix& matrix);
void fold_case_rows(Matrix& matrix);

}  // namespace archmatrix
