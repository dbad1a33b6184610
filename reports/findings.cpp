#include "reports/findings.h"

#include <fmt/core.h>

#include <set>

#include "harness/matrix/case_rows.h"
#include "harness/matrix/compare.h"
#include "harness/matrix/identity.h"

namespace archmatrix {
namespace {

// Cells of one test with equal keys are told together.
std::string kind_of(const Result& result) {
  const bool reason_matters = !is_failure(result.status) || result.status == Status::kBuildError;
  return fmt::format("{} {} {}", info(result.status).name, reason_matters ? result.reason : "",
                     result.cause ? result.cause->kind + result.cause->confidence : "") +
         result.change;
}

// "a, b, c and 7 more"
std::string some_of(const Strings& names) {
  constexpr size_t kRoom = 70;
  std::string shown;
  size_t count = 0;
  for (; count < names.size() && (count == 0 || shown.size() + names[count].size() < kRoom);
       ++count) {
    shown += (count == 0 ? "" : ", ") + names[count];
  }
  return count == names.size() ? shown : fmt::format("{} and {} more", shown, names.size() - count);
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// The rows of a test's cases follow its own.
Strings failing_cases_of(const Matrix& matrix, const TestRow& test, const std::string& target) {
  Strings names;
  for (const TestRow* row = &test + 1;
       row != matrix.tests.data() + matrix.tests.size() && !row->parent.empty(); ++row) {
    if (is_failure(row->results.at(target).status)) {
      names.push_back(row->name.substr(test.name.size() + kCaseSeparator.size()));
    }
  }
  return names;
}

bool has_cause(const Result& result) {
  return result.cause && result.cause->kind != "unknown";
}

std::string title_of(const Finding& problem) {
  const Result& result = *problem.example;
  if (result.change == change::kStillFailing) {
    return "still failing";
  }
  if (has_cause(result)) {
    return result.cause->kind == "everywhere" ? "fails on every target"
                                              : replace_all(result.cause->kind, "-", " ");
  }
  return fmt::format("{}{}", info(result.status).name, result.cause ? ", cause unknown" : "");
}

}  // namespace

std::vector<Finding> findings(const Matrix& matrix) {
  std::vector<Finding> all;
  std::map<std::string, size_t> places;
  for (const TestRow& test : matrix.tests) {
    std::map<std::string, Finding> own;
    for (const TargetColumn& target : matrix.targets) {
      const Result& result = test.results.at(target.name);
      if (fails_run(result.status) && test.parent.empty()) {
        const Strings cases = failing_cases_of(matrix, test, target.name);
        own.try_emplace(kind_of(result) + digest(cases), Finding{{test.name}, {}, &result, cases})
            .first->second.targets.push_back(target.name);
      }
    }
    for (const auto& [kind, finding] : own) {
      const std::string signature =
          join({kind, finding.example->reason,
                finding.example->site.empty() ? finding.example->excerpt : finding.example->site,
                finding.example->cause ? finding.example->cause->evidence : "",
                join(finding.targets, ",")},
               "\n");
      if (const auto [place, is_new] = places.try_emplace(signature, all.size()); is_new) {
        all.push_back(finding);
      } else {
        all[place->second].tests.push_back(test.name);
      }
    }
  }
  std::stable_partition(all.begin(), all.end(), [](const Finding& finding) {
    return is_broken_by_change(*finding.example);
  });
  return all;
}

std::vector<CauseGroup> by_cause(const std::vector<Finding>& problems) {
  std::vector<CauseGroup> groups;
  std::map<std::string, size_t> places;
  std::set<std::pair<size_t, std::string_view>> members;
  for (const Finding& problem : problems) {
    const std::string title = title_of(problem);
    // With no cause to go by, failures belong together if they strike the same targets.
    const std::string key =
        has_cause(*problem.example) || problem.example->change == change::kStillFailing
            ? title
            : title + join(problem.targets, ",");
    const auto [place, is_new] = places.try_emplace(key, groups.size());
    if (is_new) {
      groups.push_back({.title = title, .tests = {}, .targets = {}, .first = problem});
    }
    CauseGroup& group = groups[place->second];
    group.cells += problem.tests.size() * problem.targets.size();
    for (const std::string& test : problem.tests) {
      if (members.emplace(place->second, test).second) {
        group.tests.push_back(test);
      }
    }
    for (const std::string& target : problem.targets) {
      add_once(group.targets, target);
    }
  }
  const auto weight = [](const CauseGroup& group) {
    return std::pair(group.first.example->change != change::kStillFailing, group.cells);
  };
  std::stable_sort(
      groups.begin(), groups.end(),
      [&](const CauseGroup& one, const CauseGroup& other) { return weight(one) > weight(other); });
  return groups;
}

std::string CauseGroup::headline() const {
  return fmt::format("{}{}: {}, {} on {}",
                     is_broken_by_change(*first.example) ? "broken by the change, " : "", title,
                     counted(cells, "red cell"), counted(tests.size(), "test"), some_of(targets));
}

std::vector<Detail> CauseGroup::lines() const {
  constexpr size_t kLongestLine = 160;
  std::vector<Detail> told{{"tests", some_of(tests)}};
  const std::vector<Detail> all = first.lines("");
  // One line from each of these, the first label that the cell has.
  for (const Strings& labels : {Strings{"cause"},
                                {"hunk"},
                                {kNewMarksDetail, "cases", "then", "crash", "output", "result"},
                                {"rerun"}}) {
    for (const std::string& label : labels) {
      const auto line = std::find_if(all.begin(), all.end(),
                                     [&](const Detail& one) { return one.label == label; });
      if (line != all.end()) {
        const std::string opening = line->text.substr(0, line->text.find('\n'));
        told.push_back(
            {label,
             label == "rerun"
                 ? line->text
                 : (opening.size() > kLongestLine
                        ? valid_utf8(opening.substr(0, opening.rfind(' ', kLongestLine))) + " …"
                        : opening)});
        break;
      }
    }
  }
  return told;
}

std::string Finding::headline() const {
  const std::string others =
      tests.size() == 1 ? "" : fmt::format(" (and {} more)", tests.size() - 1);
  const std::string change =
      example->change.empty() ? "" : replace_all(example->change, "-", " ") + ": ";
  return fmt::format("{}{}{} {} on {}", change, tests.front(), others, info(example->status).verb,
                     join(targets, ", "));
}

std::vector<Detail> Finding::lines(const fs::path& report_folder) const {
  // After a comparison, an old failure is only named.
  if (example->change == change::kStillFailing) {
    return {};
  }
  constexpr size_t kMostNames = 6;
  Strings others(tests.begin() + 1,
                 tests.begin() + static_cast<ptrdiff_t>(std::min(tests.size(), kMostNames)));
  if (tests.size() > kMostNames) {
    others.emplace_back("…");
  }
  std::vector<Detail> all = lines_of(*example, report_folder);
  if (!failing_cases.empty()) {
    all.insert(all.begin() + (example->cause ? 1 : 0), {"cases", some_of(failing_cases)});
  }
  if (!others.empty()) {
    all.insert(all.begin(), {"also", join(others, ", ")});
  }
  return all;
}

std::vector<Detail> lines_of(const Result& result, const fs::path& report_folder) {
  std::vector<Detail> all{{"cause", result.cause ? result.cause->sentence() : ""},
                          {"result", result.reason}};
  all.insert(all.end(), result.details.begin(), result.details.end());
  all.insert(all.end(), {{"output", result.excerpt},
                         {"log", result.log.empty() ? "" : report_folder / result.log},
                         {"rerun", result.reproduce},
                         {"debug", result.debug}});
  std::erase_if(all, [](const Detail& line) { return line.text.empty(); });
  return all;
}

}  // namespace archmatrix
