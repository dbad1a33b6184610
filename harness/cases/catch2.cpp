// Catch2's console reporter, versions 2 and 3. It names only the cases that have something to say.
#include <utility>

#include "harness/cases/report.h"

namespace archmatrix {
namespace {

Strings catch2_names(const Strings& lines) {
  Strings names;
  for (const std::string& line : lines) {
    if (!line.empty()) {
      names.push_back(line.starts_with("\"#") ? line.substr(1, line.size() - 2) : line);
    }
  }
  return names;
}

const Lister kCatch2Lister{"--list-reporters",
                           {{"--list-test-names-only"}, {"--list-tests", "--verbosity", "quiet"}},
                           catch2_names,
                           "[!mayfail],[!shouldfail]"};

bool is_rule_of(const std::string& line, char letter) {
  constexpr size_t kShortestRule = 40;
  return line.size() >= kShortestRule && line.find_first_not_of(letter) == line.npos;
}

// Between two rules stand the case's name, wrapped, and then its sections, indented.
std::optional<std::string> name_in_header(const Strings& lines, size_t rule) {
  constexpr size_t kTallestHeader = 40;
  size_t end = rule + 1;
  while (end < lines.size() && end < rule + kTallestHeader && !is_rule_of(lines[end], '-')) {
    ++end;
  }
  // Its place and a dotted rule follow.
  const auto has_dots = [&](size_t at) { return at < lines.size() && is_rule_of(lines[at], '.'); };
  if (end == rule + 1 || !(has_dots(end + 2) || has_dots(end + 3)) ||
      !is_rule_of(lines[end], '-')) {
    return std::nullopt;
  }
  std::string name = lines[rule + 1];
  const size_t colon = name.find(": ");
  const size_t hanging_indent = colon == name.npos ? 0 : colon + 2;
  for (size_t at = rule + 2; at < end; ++at) {
    const size_t indent = lines[at].find_first_not_of(' ');
    if (indent != 0 && indent != hanging_indent) {
      break;
    }
    name += " " + trim(lines[at]);
  }
  return name;
}

size_t failures_in(const std::string& totals) {
  return number_before(replace_all(totals, " failed as expected", ""), " failed");
}

void take_catch2_totals(const Strings& lines, size_t at, CaseReport& report) {
  const std::string& line = lines[at];
  report.failed_assertions = at + 1 < lines.size() && lines[at + 1].starts_with("assertions: ")
                                 ? failures_in(lines[at + 1])
                                 : 0;
  const bool all_passed = line.starts_with("All tests passed");
  report.ran = all_passed ? number_before(line, " test case")
                          : leading_number(line.substr(line.find(':') + 1)).value_or(0);
  const size_t allowed = number_before(line, " failed as expected");
  const size_t failed = failures_in(line);
  if (failed == 0 || allowed == 0) {
    report.doubted.clear();
  }
  report.check_totals(report.failures() == failed + allowed);
  for (CaseResult& one : report.cases) {
    if (failed == 0 && is_failure(one.status)) {
      one.status = Status::kExpectedFailure;
    }
  }
}

}  // namespace

CaseReports read_catch2(const Output& output) {
  const Strings& lines = output.lines;
  CaseReports reports;
  CaseReport report{.lister = &kCatch2Lister};
  for (size_t at = 0; at < lines.size(); ++at) {
    const std::string& line = lines[at];
    CaseResult* current = report.cases.empty() ? nullptr : &report.cases.back();
    if (current != nullptr && line.ends_with(": FAILED:")) {
      report.doubted[current->name] += lines_from(lines, at) + "\n";
    }
    if (const auto name = is_rule_of(line, '-') ? name_in_header(lines, at) : std::nullopt) {
      if (current == nullptr || current->name != *name) {
        report.cases.push_back({*name, Status::kPass});
      }
    } else if (line.starts_with("Randomness seeded to: ")) {
      // From version 3.9, each start shuffles the cases.
      report.order_options = {"--rng-seed", words(line).back()};
    } else if (at > 0 && is_rule_of(lines[at - 1], '=') &&
               (line.starts_with("All tests passed (") || line.starts_with("test cases: "))) {
      take_catch2_totals(lines, at, report);
      reports.push_back(std::exchange(report, {.lister = &kCatch2Lister}));
    } else if (current != nullptr && line == "due to a fatal error condition:") {
      current->status = Status::kCrash;
      report.is_cut_short = true;
    } else if (current != nullptr && !is_failure(current->status) &&
               (line.ends_with(": FAILED:") || line.ends_with(": SKIPPED:"))) {
      current->status = line.ends_with(": FAILED:") ? Status::kFail : Status::kSkip;
      current->reason = lines_from(lines, at);
    }
  }
  add_unfinished(std::move(report), reports);
  return reports;
}

}  // namespace archmatrix
