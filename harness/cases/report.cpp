#include "harness/cases/report.h"

#include <charconv>

namespace archmatrix {

size_t CaseReport::failures() const {
  return static_cast<size_t>(std::count_if(
      cases.begin(), cases.end(), [](const CaseResult& one) { return is_failure(one.status); }));
}

void CaseReport::check_totals(bool agree) {
  if (!agree) {
    flaw = "its totals do not match the failures that it names";
  }
}

void add_unfinished(CaseReport report, CaseReports& reports) {
  if (report.cases.empty()) {
    return;
  }
  // The program may have ended in this case, or in a later one that printed nothing.
  if (report.cases.back().status == Status::kPass) {
    report.cases.pop_back();
  }
  report.is_cut_short = true;
  report.doubted.clear();
  reports.push_back(std::move(report));
}

std::optional<size_t> leading_number(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  uint32_t number = 0;
  const bool is_number = std::from_chars(text.begin(), text.end(), number).ec == std::errc();
  return is_number ? std::optional<size_t>(number) : std::nullopt;
}

size_t number_before(std::string_view text, std::string_view phrase) {
  const size_t end = text.find(phrase);
  if (end == text.npos || end == 0) {
    return 0;
  }
  return leading_number(text.substr(text.find_last_not_of("0123456789", end - 1) + 1)).value_or(0);
}

std::string lines_from(const Strings& lines, size_t first) {
  constexpr size_t kMostLines = 6;
  constexpr size_t kLongestLine = 200;
  Strings shown;
  for (size_t at = first; at < lines.size() && shown.size() < kMostLines && !lines[at].empty();
       ++at) {
    if (at > first && (lines[at].starts_with("[  FAILED") || lines[at].starts_with("[  SKIPPED"))) {
      break;
    }
    shown.push_back(abridge(lines[at], kLongestLine));
  }
  return join(shown, "\n");
}

}  // namespace archmatrix
