// What one test framework said of its cases. Each has a reader, which is given a test's output as
// it is: nothing is added to the test's command or environment, so its verdict cannot change.
#pragma once

#include "harness/matrix/matrix.h"

namespace archmatrix {

struct Output {
  Strings lines;  // without colours, but with the empty ones
  // The test's own status, which a case shares if the output ends inside it.
  Status ending;
};

// How to make a program name its cases without running them.
struct Lister {
  // Only a program of this framework holds this text.
  const char* signature;
  // Alternatives, for different versions.
  std::vector<Strings> options;
  Strings (*names_in)(const Strings& lines);
  // The argument that selects the cases that may fail.
  const char* may_fail = nullptr;
};

struct CaseReport {
  std::vector<CaseResult> cases = {};  // those that it names
  size_t ran = 0;                      // with those that passed unnamed
  std::optional<size_t> planned = {};
  bool is_cut_short = false;
  // Sections and generators run one line of one case many times.
  size_t failed_assertions = 0;
  // Where some failures are allowed, and only a list can tell which: what each failing case
  // printed.
  std::map<std::string, std::string> doubted = {};
  // Why the report contradicts itself; empty if it does not.
  std::string flaw = {};
  const Lister* lister = nullptr;
  // What makes the list come in the order of this run.
  Strings order_options = {};

  size_t failures() const;
  void check_totals(bool agree);
};

using CaseReports = std::vector<CaseReport>;

CaseReports read_tap(const Output& output);
// GoogleTest and cmocka, which print alike.
CaseReports read_bracketed(const Output& output);
CaseReports read_catch2(const Output& output);
CaseReports read_doctest(const Output& output);
CaseReports read_unity(const Output& output);
CaseReport read_junit(const std::string& xml);

// For a framework that names only the cases that print something, when its output has no totals.
void add_unfinished(CaseReport report, CaseReports& reports);

// The number that the text opens with, after any spaces.
std::optional<size_t> leading_number(std::string_view text);
// The number that stands before the phrase, or 0: "2 failed".
size_t number_before(std::string_view text, std::string_view phrase);
// The few lines from this one, for a case's reason.
std::string lines_from(const Strings& lines, size_t first);

}  // namespace archmatrix
