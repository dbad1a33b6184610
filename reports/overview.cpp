#include "reports/overview.h"

#include <fmt/core.h>

#include <functional>
#include <set>

#include "harness/matrix/compare.h"
#include "reports/benchmark_tables.h"

namespace archmatrix {
namespace {

constexpr size_t kMostGreenRows = 40;

bool is_green(const SuiteRow& row) {
  return std::none_of(row.cells.begin(), row.cells.end(),
                      [](const Tally& cell) { return fails_run(cell.worst()); });
}

std::vector<SuiteRow> suite_rows(const Matrix& matrix,
                                 const std::function<std::string(const TestRow&)>& row_of) {
  std::vector<SuiteRow> rows;
  std::map<std::string, size_t> places;
  for (const TestRow& test : matrix.tests) {
    const auto [place, is_new] = places.try_emplace(row_of(test), rows.size());
    if (is_new) {
      rows.push_back({place->first, 0, std::vector<Tally>(matrix.targets.size())});
    }
    SuiteRow& row = rows[place->second];
    ++row.tests;
    for (size_t column = 0; column < matrix.targets.size(); ++column) {
      ++row.cells[column].counts[test.results.at(matrix.targets[column].name).status];
    }
  }
  return rows;
}

// A long table shows its red rows, and the rest as one.
std::vector<SuiteRow> condensed_rows(const Matrix& matrix) {
  std::vector<SuiteRow> rows = suite_rows(matrix, &TestRow::suite);
  std::set<std::string> green;
  for (const SuiteRow& row : rows) {
    if (is_green(row)) {
      green.insert(row.name);
    }
  }
  if (green.size() <= kMostGreenRows) {
    return rows;
  }
  rows = suite_rows(matrix, [&](const TestRow& test) {
    return green.contains(test.suite()) ? "(all others)" : test.suite();
  });
  std::stable_partition(rows.begin(), rows.end(), std::not_fn(is_green));
  return rows;
}

// Cells of one test with equal keys are told together.
std::string kind_of(const Result& result) {
  const bool reason_matters = !is_failure(result.status) || result.status == Status::kBuildError;
  return fmt::format("{} {} {}", info(result.status).name, reason_matters ? result.reason : "",
                     result.cause ? result.cause->kind + result.cause->confidence : "") +
         result.change;
}

std::vector<Finding> findings(const Matrix& matrix) {
  std::vector<Finding> all;
  std::map<std::string, size_t> places;
  for (const TestRow& test : matrix.tests) {
    std::map<std::string, Finding> own;
    for (const TargetColumn& target : matrix.targets) {
      const Result& result = test.results.at(target.name);
      if (fails_run(result.status)) {
        own.try_emplace(kind_of(result), Finding{{test.name}, {}, &result})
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

Strings excuses(const Matrix& matrix) {
  std::map<std::pair<Status, std::string>, std::pair<size_t, Strings>> reasons;
  for (const TargetColumn& target : matrix.targets) {
    for (const TestRow& test : matrix.tests) {
      const Result& result = test.results.at(target.name);
      if ((result.status == Status::kSkip && result.change != change::kRemoved) ||
          result.status == Status::kExpectedFailure) {
        auto& [count, targets] = reasons[{result.status, result.reason}];
        ++count;
        add_once(targets, target.name);
      }
    }
  }
  Strings told;
  for (const auto& [why, where] : reasons) {
    const bool everywhere =
        where.second.size() == matrix.targets.size() && matrix.targets.size() > 1;
    told.push_back(fmt::format("{} {} on {}: {}", where.first, info(why.first).name,
                               everywhere ? "every target" : join(where.second, ", "), why.second));
  }
  return told;
}

// A cell's note reads "TOPIC: TEXT". Those on one topic make one line, for all the targets on which
// they are the same. "none" gives way to any other text.
Strings notes_of_tests(const Matrix& matrix) {
  constexpr size_t kLongest = 600;
  std::map<std::pair<std::string, std::string>, Strings> targets;
  for (const TargetColumn& target : matrix.targets) {
    std::map<std::string, Strings> texts;
    for (const TestRow& test : matrix.tests) {
      const Result& result = test.results.at(target.name);
      for (const Detail& note : result.details) {
        const size_t colon = note.text.find(": ");
        if (note.label == "note" && colon != std::string::npos) {
          add_once(texts[note.text.substr(0, colon)], note.text.substr(colon + 2));
        }
      }
    }
    for (auto& [label, parts] : texts) {
      if (parts.size() > 1) {
        std::erase(parts, "none");
      }
      targets[{label, join(parts, "; ")}].push_back(target.name);
    }
  }
  Strings told;
  for (const auto& [note, names] : targets) {
    told.push_back(fmt::format("{} on {}: {}.", note.first, join(names, ", "),
                               abridge(note.second, kLongest)));
  }
  return told;
}

Strings notes(const Matrix& matrix) {
  Strings told = notes_of_tests(matrix);
  if (std::none_of(matrix.targets.begin(), matrix.targets.end(), [](const TargetColumn& target) {
        return contains(target.labels, "weakmemory");
      })) {
    told.emplace_back("Memory ordering was not checked; -t weakmemory does that.");
  }
  for (const TargetColumn& target : matrix.targets) {
    if (!target.stand_in.empty()) {
      told.push_back(fmt::format("{} is a stand-in. {}", target.name, target.stand_in));
    }
  }
  if (!matrix.benchmarks.empty()) {
    told.emplace_back(kTimeCaveat);
  }
  append(told, warnings_about(matrix));
  return told;
}

Strings host_only_passes(const Matrix& matrix) {
  constexpr size_t kLongest = 300;
  std::map<std::string, Strings> tests;
  for (const TestRow& test : matrix.tests) {
    Strings targets;
    for (const TargetColumn& target : matrix.targets) {
      if (test.results.at(target.name).is_host_only) {
        targets.push_back(target.name);
      }
    }
    if (!targets.empty()) {
      tests[join(targets, ", ")].push_back(test.name);
    }
  }
  Strings told;
  for (const auto& [targets, names] : tests) {
    told.push_back(fmt::format("Passed on {} but ran none of the target's code: {}.", targets,
                               abridge(join(names, ", "), kLongest)));
  }
  return told;
}

Passage trend(const Matrix& matrix) {
  Passage passage{"Trend: failing tests in each run, oldest first", {}};
  for (const TargetColumn& target : matrix.targets) {
    std::string& line = passage.lines.emplace_back(target.name + ":");
    for (const PastRun& run : matrix.history.runs) {
      const auto failing = run.failing.find(target.name);
      line += failing == run.failing.end() ? " –" : fmt::format(" {}", failing->second);
    }
  }
  return passage;
}

}  // namespace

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

Strings warnings_about(const Matrix& matrix) {
  Strings told;
  size_t reused = 0;
  for (const TestRow& test : matrix.tests) {
    reused +=
        static_cast<size_t>(std::count_if(test.results.begin(), test.results.end(),
                                          [](const auto& cell) { return cell.second.cached; }));
  }
  if (reused > 0) {
    told.push_back(fmt::format(
        "{} of the passes were not run again, since nothing that they depend on has changed; "
        "--no-cache runs them.",
        reused));
  }
  append(told, host_only_passes(matrix));
  if (matrix.partial) {
    told.emplace_back("This report is partial: the run was interrupted.");
  }
  if (matrix.is_shard()) {
    told.push_back(fmt::format(
        "This is only shard {}; `archmatrix report` merges the shards and gives the verdict.",
        matrix.shard));
  }
  return told;
}

std::vector<Passage> history_passages(const Matrix& matrix) {
  constexpr size_t kMostEntries = 30;
  std::vector<Passage> passages;
  for (const Chapter& chapter : matrix.history.chapters) {
    Strings& told = passages.emplace_back(Passage{chapter.title, {}}).lines;
    for (const auto& [test, targets, note] : chapter.entries) {
      if (told.size() == kMostEntries) {
        told.push_back(fmt::format("… and {} more", chapter.entries.size() - kMostEntries));
        break;
      }
      told.push_back(fmt::format("{} on {}{}", test, join(targets, ", "),
                                 note.empty() ? "" : " (" + note + ")"));
    }
    for (const std::string& commit : chapter.commits) {
      told.push_back("commit " + commit);
    }
  }
  if (matrix.history.runs.size() > 1) {
    passages.push_back(trend(matrix));
  }
  return passages;
}

Overview overview_of(const Matrix& matrix) {
  Overview overview{condensed_rows(matrix),   {}, findings(matrix), excuses(matrix), notes(matrix),
                    summarise_changes(matrix)};
  for (const TestRow& test : matrix.tests) {
    for (const auto& [target, result] : test.results) {
      ++overview.total.counts[result.status];
    }
  }
  return overview;
}

}  // namespace archmatrix
