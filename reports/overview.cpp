#include "reports/overview.h"

#include <fmt/core.h>

#include <functional>

#include "harness/matrix/case_rows.h"
#include "harness/matrix/compare.h"
#include "harness/matrix/identity.h"
#include "reports/benchmark_tables.h"

namespace archmatrix {
namespace {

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

std::vector<SuiteRow> condensed_rows(const Matrix& matrix, size_t most_rows) {
  std::vector<SuiteRow> rows = suite_rows(matrix, &TestRow::suite);
  if (rows.size() <= most_rows) {
    return rows;
  }
  // Tests and cases are never counted together.
  std::map<std::pair<bool, std::vector<Status>>, Strings> alike;
  for (const SuiteRow& row : rows) {
    std::vector<Status> worst(row.cells.size());
    std::transform(row.cells.begin(), row.cells.end(), worst.begin(), [](const Tally& cell) {
      return fails_run(cell.worst()) ? Status::kFail : Status::kPass;
    });
    alike[{row.name.ends_with(kCasesSuffix), worst}].push_back(row.name);
  }
  std::map<std::string, std::string> merged_names;
  for (const auto& [worst, names] : alike) {
    for (const std::string& name : names) {
      merged_names[name] =
          names.size() == 1
              ? name
              : fmt::format("{:.26} and {} more", valid_utf8(names.front()), names.size() - 1);
    }
  }
  return suite_rows(matrix, [&](const TestRow& test) { return merged_names.at(test.suite()); });
}

std::string legend_of(const std::vector<SuiteRow>& rows) {
  for (const SuiteRow& row : rows) {
    for (const Tally& cell : row.cells) {
      if (cell.counts.size() > 1 &&
          (cell.counts.contains(Status::kSkip) || cell.counts.contains(Status::kExpectedFailure))) {
        return "✓ pass   ✗ red   ○ known failure (xfail)   – skip";
      }
    }
  }
  return "";
}

Strings excuses(const Matrix& matrix) {
  std::map<std::pair<Status, std::string>, std::pair<size_t, Strings>> reasons;
  for (const TargetColumn& target : matrix.targets) {
    for (const TestRow& test : matrix.tests) {
      const Result& result = test.results.at(target.name);
      // A case is told only where its test has not been.
      const bool is_news = test.parent.empty() || (result.status == Status::kExpectedFailure &&
                                                   result.reason == kAcceptedByRunner);
      if (is_news && ((result.status == Status::kSkip && result.change != change::kRemoved) ||
                      result.status == Status::kExpectedFailure)) {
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

// "test (targets)", by the text of the detail with this label.
std::map<std::string, Strings> tests_with(const Matrix& matrix, std::string_view label) {
  std::map<std::string, Strings> tests;
  for (const TestRow& test : matrix.tests) {
    std::map<std::string, Strings> targets;
    for (const TargetColumn& target : matrix.targets) {
      for (const Detail& detail : test.results.at(target.name).details) {
        if (detail.label == label) {
          targets[detail.text].push_back(target.name);
        }
      }
    }
    for (const auto& [text, where] : targets) {
      tests[text].push_back(fmt::format("{} ({})", test.name, join(where, ", ")));
    }
  }
  return tests;
}

Strings notes(const Matrix& matrix) {
  constexpr size_t kLongestList = 300;
  Strings told = notes_of_tests(matrix);
  for (const auto& [text, tests] : tests_with(matrix, kCasesNote)) {
    told.push_back(fmt::format("{}: {}.", abridge(join(tests, "; "), kLongestList), text));
  }
  Strings mended;
  for (const auto& [text, tests] : tests_with(matrix, kMendedDetail)) {
    for (const std::string& test : tests) {
      mended.push_back(
          text == kWholeTest ? test : fmt::format("{} of {}", replace_all(text, "\n", ", "), test));
    }
  }
  if (!mended.empty()) {
    told.push_back(fmt::format(
        "Mended since the baseline: {}. `archmatrix baseline --prune` drops what is mended.",
        abridge(join(mended, "; "), kLongestList)));
  }
  if (std::none_of(matrix.targets.begin(), matrix.targets.end(), [](const TargetColumn& target) {
        return contains(target.labels, "weakmemory");
      })) {
    told.emplace_back("Memory ordering was not checked; -t weakmemory does that.");
  }
  if (std::any_of(matrix.targets.begin(), matrix.targets.end(),
                  std::mem_fn(&TargetColumn::is_unwatched))) {
    told.emplace_back(
        "System calls cannot be watched here, which takes Linux 5.19 and a container that allows "
        "it. Verdicts are the same, "
        "but each run builds everything again, and `check` leaves out no test.");
  }
  for (const TargetColumn& target : matrix.targets) {
    if (!target.stand_in.empty()) {
      told.push_back(fmt::format("{} is a stand-in. {}", target.name, target.stand_in));
    }
  }
  if (!matrix.benchmarks.empty()) {
    told.emplace_back(kTimeCaveat);
  }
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

Strings warnings_about(const Matrix& matrix) {
  Strings told;
  size_t reused = 0;
  for (const TestRow& test : matrix.tests) {
    reused += !test.parent.empty() ? 0
                                   : static_cast<size_t>(std::count_if(
                                         test.results.begin(), test.results.end(),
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

Overview overview_of(const Matrix& matrix, size_t most_rows) {
  Overview overview;
  overview.suites = condensed_rows(matrix, most_rows);
  overview.legend = legend_of(overview.suites);
  overview.problems = findings(matrix);
  overview.excuses = excuses(matrix);
  overview.notes = notes(matrix);
  append(overview.notes, warnings_about(matrix));
  overview.changes = summarise_changes(matrix);
  for (const TestRow& test : matrix.tests) {
    for (const auto& [target, result] : test.results) {
      ++(test.parent.empty() ? overview.total : overview.cases).counts[result.status];
    }
  }
  return overview;
}

}  // namespace archmatrix
