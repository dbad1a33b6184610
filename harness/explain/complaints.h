// What a failing test's output says went wrong, as marks of its identity.
#pragma once

#include <set>

#include "harness/explain/source_lines.h"

namespace archmatrix {

constexpr size_t kLongestMark = 200;

struct Complaints {
  // Failed assertions and exceptions.
  std::set<std::string> sites;
  // Other lines of the sources that an error message names.
  std::set<std::string> logged_sites;
  // Those that make could not finish.
  std::set<std::string> goals;
  // The other lines that tell of a failure, and the number of failures if it is given. A
  // framework's list of failing cases is better than these.
  std::set<std::string> messages;
  // For want of all those: the last line that complains at all, and the exit status that make
  // hides.
  std::string last_complaint;
  std::string exit_status;
};

Complaints complaints_in(const std::string& output, SourceLines& sources);

// The first "file:line", "file(line)" or "file line N" that is in the project's sources.
std::optional<Statement> statement_in(const std::string& line, SourceLines& sources);
std::string text_for_mark(const Statement& statement);

}  // namespace archmatrix
