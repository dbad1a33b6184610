// Writes a matrix and its logs into a folder. The last report stays whole until the new one is
// complete, and no file is replaced or removed that archmatrix did not write.
#pragma once

#include "harness/matrix/matrix.h"

namespace archmatrix {

// These fail early, before a long run: the first if the folder cannot be written to, and the second
// also if a report would replace a file that is not one.
void prepare_folder(const fs::path& folder);
void prepare_report_folder(const fs::path& folder);

// The files that a report left in the folder, which may hold others too.
std::vector<fs::path> report_files_in(const fs::path& folder);

// The folder's *.json and */matrix.json.
std::vector<fs::path> matrices_in(const fs::path& folder);

// A stored matrix with absolute log paths. A log that is gone is dropped; one outside the matrix's
// folder is an Error.
Matrix load_report(const fs::path& file);

// Makes the matrix's log paths relative to the folder, and gives its cases their rows.
void store_report(Matrix& matrix, const fs::path& folder);

}  // namespace archmatrix
