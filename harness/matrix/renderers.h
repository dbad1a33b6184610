// The forms of a report. JSON is written here, and each of the others by one file in reports/.
// Whatever a test's name or log holds comes out as text in each.
#pragma once

#include "harness/matrix/matrix.h"

namespace archmatrix {

struct TerminalStyle {
  bool colour = false;
  size_t width = 0;  // 0: never wrap the table
};

std::string render_terminal(const Matrix& matrix, const fs::path& report_folder,
                            TerminalStyle style);
std::string render_markdown(const Matrix& matrix);
std::string render_junit(const Matrix& matrix);
std::string render_json(const Matrix& matrix);
// An object with all of that but the tests.
std::string render_json_head(const Matrix& matrix);
// One page that needs no other file. It holds the red cells' logs, up to a budget.
std::string render_html(const Matrix& matrix, const fs::path& report_folder);

// Throws an Error that names the file if it is not a matrix, lacks a cell, or is of a newer format.
// One that states no time gets the file's. Its cases are folded into their tests' cells.
Matrix read_matrix(const fs::path& file);

}  // namespace archmatrix
