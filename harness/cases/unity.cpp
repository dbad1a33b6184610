// Unity's "file:line:name:PASS", and the "TEST(group, name) PASS" of its fixture extension.
#include <utility>

#include "harness/cases/report.h"

namespace archmatrix {
namespace {

// What follows "file:line:"; nothing if the text has no such place.
std::optional<std::string> after_place(const std::string& text) {
  for (size_t colon = text.find(':'); colon != text.npos; colon = text.find(':', colon + 1)) {
    const size_t end = text.find_first_not_of("0123456789", colon + 1);
    if (end != text.npos && end > colon + 1 && text[end] == ':') {
      return text.substr(end + 1);
    }
  }
  return std::nullopt;
}

std::optional<CaseResult> unity_case_in(const std::string& line) {
  static const std::pair<std::string_view, Status> verdicts[] = {
      {":FAIL", Status::kFail}, {":IGNORE", Status::kSkip}, {":PASS", Status::kPass}};
  const size_t bracket = line.find(')');
  const bool is_verbose =
      (line.starts_with("TEST(") || line.starts_with("IGNORE_TEST(")) && bracket != line.npos;
  if (is_verbose && (line.ends_with(" PASS") || line.starts_with("IGNORE_"))) {
    const size_t start = line.find("TEST(");
    return CaseResult{line.substr(start, bracket + 1 - start),
                      start == 0 ? Status::kPass : Status::kSkip};
  }
  for (const auto& [verdict, status] : verdicts) {
    const size_t at = line.find(verdict);
    const size_t end = at + verdict.size();
    if (at == line.npos || (end < line.size() && line[end] != ':' && line[end] != ' ')) {
      continue;
    }
    const std::optional<std::string> name = after_place(line.substr(0, at));
    if (name && (is_verbose || !name->empty()) && !name->starts_with(' ')) {
      return CaseResult{is_verbose ? line.substr(0, bracket + 1) : *name, status,
                        status == Status::kPass ? "" : lines_from({line}, 0)};
    }
  }
  return std::nullopt;
}

}  // namespace

CaseReports read_unity(const Output& output) {
  CaseReports reports;
  CaseReport report;
  for (const std::string& line : output.lines) {
    if (std::optional<CaseResult> one = unity_case_in(line)) {
      report.cases.push_back(std::move(*one));
    } else if (leading_number(line) && mentions(line, " Tests ") && mentions(line, " Failures ") &&
               mentions(line, " Ignored")) {
      report.ran = number_before(line, " Tests ");
      report.check_totals((report.failures() > 0) == (number_before(line, " Failures ") > 0));
      reports.push_back(std::exchange(report, {}));
    }
  }
  if (!report.cases.empty() && is_failure(output.ending)) {
    report.ran = report.cases.size();
    report.is_cut_short = true;
    reports.push_back(std::move(report));
  }
  return reports;
}

}  // namespace archmatrix
