#include "harness/cases/cases.h"

#include <fmt/core.h>

#include <utility>

#include "harness/matrix/case_rows.h"
#include "harness/matrix/identity.h"

namespace archmatrix {
namespace {

// Empty lines stay, since they end a message.
Strings plain_lines(std::string_view output) {
  Strings all = fields(without_colours(output), "\n");
  for (std::string& line : all) {
    line.resize(line.find_last_not_of("\r ") + 1);
  }
  return all;
}

// A framework may wrap a long name at a space, or with a hyphen.
std::string unwrapped(std::string name) {
  std::erase_if(name, [](char letter) { return letter == ' ' || letter == '-'; });
  return name;
}

std::string flaw_in(const CaseReports& reports) {
  size_t count = 0;
  for (const CaseReport& report : reports) {
    count += std::max({report.cases.size(), report.ran, report.planned.value_or(0)});
    if (count > kMostCases) {
      return fmt::format("it has more than {} cases", kMostCases);
    }
    if (!report.flaw.empty()) {
      return report.flaw;
    }
  }
  return "";
}

}  // namespace

CaseReports read_reports(std::string_view text, Status ending, bool is_whole) {
  const Output output{plain_lines(text), ending};
  CaseReports reports;
  for (const auto reader : {read_tap, read_bracketed, read_catch2, read_doctest, read_unity}) {
    for (CaseReport& report : reader(output)) {
      reports.push_back(std::move(report));
    }
  }
  if (!is_whole && !reports.empty()) {
    return {{.flaw = "its output is too long to keep whole"}};
  }
  return reports;
}

bool wants_listing(const CaseReport& report) {
  const bool is_complete = report.is_cut_short ? report.planned == report.cases.size()
                                               : report.cases.size() >= report.ran;
  return report.lister != nullptr && report.flaw.empty() && report.ran > 0 && !is_complete;
}

bool add_listing(CaseReport& report, std::string_view listing) {
  const Strings names = report.lister->names_in(plain_lines(listing));
  const bool has_silent_passes = report.cases.size() < report.ran;
  // After a crash, those that ran are the first of the list, if the last of them is in its place.
  const bool agrees = !report.is_cut_short ? names.size() == report.ran
                      : report.planned     ? names.size() == *report.planned
                                           : names.size() >= report.ran && !report.cases.empty() &&
                                             unwrapped(names[report.ran - 1]) ==
                                                 unwrapped(report.cases.back().name);
  if (!agrees) {
    return false;
  }
  std::multimap<std::string, CaseResult> named;
  for (const CaseResult& one : report.cases) {
    named.emplace(unwrapped(one.name), one);
  }
  std::vector<CaseResult> cases;
  for (const std::string& name : names) {
    if (auto own = named.extract(unwrapped(name))) {
      cases.push_back({name, own.mapped().status, own.mapped().reason});
    } else if (has_silent_passes && cases.size() < report.ran) {
      cases.push_back({name, Status::kPass});
    } else {
      cases.push_back({name, Status::kNotRun, "its program ended before this case"});
    }
  }
  if (!named.empty()) {
    return false;
  }
  report.cases = std::move(cases);
  report.ran = names.size();
  report.planned = names.size();
  return true;
}

std::map<std::string, std::string> excuse_listed(CaseReport& report, std::string_view listing) {
  Strings names = report.lister->names_in(plain_lines(listing));
  std::transform(names.begin(), names.end(), names.begin(), unwrapped);
  std::map<std::string, std::string> excused;
  for (const auto& [name, text] : std::exchange(report.doubted, {})) {
    for (CaseResult& one : report.cases) {
      if (one.status == Status::kFail && unwrapped(one.name) == unwrapped(name) &&
          contains(names, unwrapped(name))) {
        one.status = Status::kExpectedFailure;
        excused[name] = text;
      }
    }
  }
  return excused;
}

void set_cases(Result& result, const CaseReports& reports, bool is_steady) {
  constexpr size_t kLongestName = 300;
  result.cases.clear();
  result.drop_detail(kCasesNote);
  std::erase_if(result.identity,
                [](const std::string& one) { return one.starts_with(mark::kReach); });
  if (const std::string flaw = flaw_in(reports); !flaw.empty()) {
    result.details.push_back({kCasesNote, "shown as one row, because " + flaw});
    return;
  }
  // Ranks and repetitions run a case several times, and its worst run counts.
  std::map<std::string, size_t> places;
  const auto add = [&](CaseResult one) {
    one.name = one_line(abridge(one.name, kLongestName));
    const auto [place, is_new] = places.try_emplace(one.name, result.cases.size());
    if (is_new) {
      result.cases.push_back(std::move(one));
    } else if (one.status > result.cases[place->second].status) {
      result.cases[place->second] = std::move(one);
    }
  };
  bool has_unnamed = false;
  size_t failed_assertions = 0;
  for (const CaseReport& report : reports) {
    std::for_each(report.cases.begin(), report.cases.end(), add);
    if (report.is_cut_short) {
      add_once(result.identity, mark::kEndsEarly);
    }
    failed_assertions += report.failed_assertions;
    is_steady = is_steady && report.order_options.empty();
    const size_t planned = report.planned.value_or(0);
    for (size_t number = report.ran + 1; number <= planned; ++number) {
      add({fmt::format("{} of {}", number, planned), Status::kNotRun, kNeverReported});
    }
    has_unnamed = has_unnamed || report.cases.size() < report.ran ||
                  (report.is_cut_short && report.ran == 0 && !report.planned);
  }
  const auto left = static_cast<size_t>(
      std::count_if(result.cases.begin(), result.cases.end(),
                    [](const CaseResult& one) { return one.status == Status::kNotRun; }));
  if (left > 0 && !has_unnamed && is_steady) {
    add_once(result.identity,
             fmt::format("{}{} {}", mark::kReach, result.cases.size() - left, left));
  }
  if (failed_assertions > 0 && is_failure(result.status)) {
    add_once(result.identity, mark::kCount + std::to_string(failed_assertions));
  }
  std::sort(result.identity.begin(), result.identity.end());
  if (result.status == Status::kPass && contains(result.identity, mark::kEndsEarly)) {
    result.details.push_back({kCasesNote, "it exits with 0 before its last case"});
  } else if (has_unnamed) {
    result.details.push_back({kCasesNote, "its output does not name the cases that pass"});
  }
}

}  // namespace archmatrix
