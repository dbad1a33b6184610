// What has changed between two matrices, cell by cell.
#pragma once

#include "harness/matrix/matrix.h"

namespace archmatrix {

namespace change {
constexpr const char* kRegressed = "regressed";
constexpr const char* kFixed = "fixed";
constexpr const char* kStillFailing = "still-failing";
constexpr const char* kUnchanged = "unchanged";
constexpr const char* kNew = "new";
constexpr const char* kRemoved = "removed";
constexpr const char* kSkipped = "newly-skipped";
}  // namespace change

// Whether the test could not be tried at all.
bool says_nothing(const Result& result);
// If nothing could be built, a missing test does not count as removed.
bool knows_its_tests(const Matrix& matrix);

// Fills in each cell's change. A cell that `before` lacks though it has the test, or could not
// run, is not known, and gets none. Tests that only `before` has are added as removed.
void mark_changes(Matrix& now, const Matrix& before);

// Whether the cell is red because of the change: regressed, or new and failing.
bool is_broken_by_change(const Result& result);
// Whether a test or a case that used to run is now skipped or gone.
bool loses_coverage(const Matrix& matrix);
// 1 only for what the change broke; 2 as for any run.
int exit_code_of_change(const Matrix& matrix);

// "2 regressed: a on mips; ...", a line for each kind of change.
Strings summarise_changes(const Matrix& matrix);

}  // namespace archmatrix
