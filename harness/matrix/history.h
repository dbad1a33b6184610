// A history is a folder of stored matrices. Comparing with it marks each cell's change, and gives
// the matrix the chapters that its reports lead with.
#pragma once

#include <functional>

#include "harness/matrix/matrix.h"

namespace archmatrix {

// A line for each commit of a range "a..b"; none if they are not known.
using CommitLister = std::function<Strings(const std::string& range)>;

// The folder's matrices, newest first. With `before`, only those older than that time.
std::vector<fs::path> runs_in_history(const fs::path& folder, const std::string& before = {});

// Compares each cell with the newest of the runs that says something about it. A run that cannot
// be read is left out, and the report says so.
void compare_with_runs(Matrix& now, const std::vector<fs::path>& newest_first,
                       const CommitLister& commits_in);

// Keeps the results without their logs. Adding a run again changes nothing, and a partial run is
// not kept.
void add_to_history(Matrix matrix, const fs::path& folder);

}  // namespace archmatrix
