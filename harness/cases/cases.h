// The cases that ran inside one test, from the reports of every framework in its output.
#pragma once

#include "harness/cases/report.h"

namespace archmatrix {

constexpr size_t kMostCases = 20000;

// `ending` is the test's status. `is_whole` is false if the output has lost its middle.
CaseReports read_reports(std::string_view output, Status ending, bool is_whole = true);

// Whether the program's own list would add names to the report.
bool wants_listing(const CaseReport& report);
// Names the cases that passed in silence or never ran. False, and no change, unless the listing
// agrees with all that the report says.
bool add_listing(CaseReport& report, std::string_view listing);
// Takes a listing of the cases that may fail. Returns what each of those printed, if it did fail.
std::map<std::string, std::string> excuse_listed(CaseReport& report, std::string_view listing);

// Fills in the result's cases, and a note if they are not all known. After a flawed report it has
// none. It also gets the marks that tell how far it came, and how many assertions failed.
// `is_steady` is false for a test that was still at work when its time ran out.
void set_cases(Result& result, const CaseReports& reports, bool is_steady = true);

}  // namespace archmatrix
