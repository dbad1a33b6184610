#include "harness/matrix/history.h"

#include "harness/matrix/case_rows.h"
#include "harness/matrix/compare.h"
#include "harness/matrix/identity.h"
#include "harness/matrix/renderers.h"
#include "harness/matrix/report_folder.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"
#include "harness/support/pattern.h"

namespace archmatrix {
namespace {

constexpr size_t kMostRuns = 30;
// Two changes of verdict may be a bug and its fix, so a test needs more to count as flaky.
constexpr int kFlipsOfAFlakyTest = 3;

// Sorts as times do, and can be part of a file's name.
std::string time_stamp(const std::string& time) {
  return join(words(time, "-:."), "");
}

std::string time_stamp_of(const fs::path& file) {
  static const Pattern ours("^[0-9]{8}T[0-9]{9}Z");
  if (const std::optional<Strings> stamp = ours.match(file.filename())) {
    return stamp->front();
  }
  try {
    return time_stamp(read_matrix(file).time);
  } catch (const Error&) {
    return time_stamp(time_of(file));
  }
}

void forget_comparison(Matrix& matrix) {
  matrix.history = {};
  std::erase_if(matrix.tests, [](const TestRow& test) {
    return std::all_of(test.results.begin(), test.results.end(),
                       [](const auto& cell) { return cell.second.change == change::kRemoved; });
  });
  for_each_result(matrix, [](const auto&, const auto&, Result& result) {
    if (result.change == change::kRegressed) {
      result.drop_detail(kNewMarksDetail);
    }
    result.change.clear();
    std::erase_if(result.cases,
                  [](const CaseResult& one) { return one.change == change::kRemoved; });
    for (CaseResult& one : result.cases) {
      one.change.clear();
    }
  });
}

PastRun summary_of(const Matrix& matrix) {
  PastRun run{matrix.time, matrix.commit};
  for (const TestRow& test : matrix.tests) {
    for (const auto& [target, result] : test.results) {
      run.failing[target] += fails_run(result.status) ? 1 : 0;
    }
  }
  return run;
}

// What the runs so far, taken from the newest back, say of one cell.
struct Record {
  size_t compared_with = 0;  // which run; 0 is the present one
  int runs = 0;
  int flaky_runs = 0;
  int flips = 0;
  std::optional<bool> passed = {};

  void add(Status status) {
    ++runs;
    flaky_runs += status == Status::kFlaky ? 1 : 0;
    if (status == Status::kPass || (is_failure(status) && status != Status::kBuildError)) {
      flips += passed && *passed != (status == Status::kPass) ? 1 : 0;
      passed = status == Status::kPass;
    }
  }

  std::string flakiness() const {
    if (flaky_runs > 0) {
      return fmt::format("flaky in {} of {} runs", flaky_runs, runs);
    }
    return flips < kFlipsOfAFlakyTest
               ? ""
               : fmt::format("went between pass and fail {} times in {} runs", flips, runs);
  }
};

void add_entry(Chapter& chapter, const std::string& test, const std::string& target,
               const std::string& note) {
  auto same =
      std::find_if(chapter.entries.rbegin(), chapter.entries.rend(),
                   [&](const auto& entry) { return entry.test != test || entry.note == note; });
  if (same == chapter.entries.rend() || same->test != test) {
    chapter.entries.push_back({test, {target}, note});
  } else {
    same->targets.push_back(target);
  }
}

std::string failure_note(const Result& result) {
  return fmt::format("{}{}{}",
                     result.change == change::kNew        ? "new, "
                     : result.has_detail(kNewMarksDetail) ? "in a new way, "
                                                          : "",
                     info(result.status).name,
                     result.cause ? ", cause: " + replace_all(result.cause->kind, "-", " ") : "");
}

class Comparison {
 public:
  explicit Comparison(Matrix& now) : now_(now), runs_{summary_of(now)} {
    for (const TestRow& test : now.tests) {
      before_.tests.push_back({test.name});
      for (const TargetColumn& target : now.targets) {
        records_.emplace_back().add(test.results.at(target.name).status);
      }
    }
  }

  void add(const Matrix& past) {
    runs_.push_back(summary_of(past));
    std::map<std::string, const TestRow*> rows;
    for (const TestRow& test : past.tests) {
      rows[test.name] = &test;
    }
    const bool is_comparable = past.selection == now_.selection && past.shard == now_.shard;
    const bool lists_all = is_comparable && knows_its_tests(past);
    for (size_t row = 0; row < now_.tests.size(); ++row) {
      const auto found = rows.extract(valid_utf8(now_.tests[row].name));
      add_row(row, found ? found.mapped() : nullptr, lists_all);
    }
    if (is_comparable && runs_.size() == 2) {
      for (const auto& [name, gone] : rows) {
        before_.tests.push_back(*gone);
      }
    }
  }

  History conclude(const CommitLister& commits_in) {
    mark_changes(now_, before_);
    std::map<size_t, Chapter> regressions;
    Chapter fixes{change::kFixed, "Fixed"};
    Chapter lost{"note", "Lost coverage"};
    Chapter flaky{"flaky", "Flaky"};
    for (size_t index = 0; index < records_.size(); ++index) {
      const TestRow& test = now_.tests[index / width()];
      const std::string& target = now_.targets[index % width()].name;
      const Result& result = test.results.at(target);
      if (is_broken_by_change(result) && result.status != Status::kFlaky) {
        add_entry(regressions[records_[index].compared_with], test.name, target,
                  failure_note(result));
      }
      if (const std::string note = records_[index].flakiness(); !note.empty()) {
        add_entry(flaky, test.name, target, note);
      } else if (result.change == change::kFixed) {
        add_entry(fixes, test.name, target, "");
      }
    }
    for (const TestRow& test : now_.tests) {
      for (const auto& [target, result] : test.results) {
        if (result.change == change::kSkipped || result.change == change::kRemoved) {
          add_entry(lost, test.name, target, replace_all(result.change, "-", " "));
        }
      }
    }
    History history{{runs_.rbegin(), runs_.rend()}};
    for (auto& [run, chapter] : regressions) {
      place_in_time(chapter, runs_[run], commits_in);
      history.chapters.push_back(std::move(chapter));
    }
    if (regressions.empty()) {
      history.chapters.push_back(
          {"note", runs_.size() == 1 ? "No earlier run to compare with" : "No new regressions"});
    }
    for (const Chapter& chapter : {lost, fixes, flaky}) {
      if (!chapter.entries.empty()) {
        history.chapters.push_back(chapter);
      }
    }
    return history;
  }

 private:
  size_t width() const { return now_.targets.size(); }

  void add_row(size_t row, const TestRow* past, bool lists_all) {
    const TestRow& test = now_.tests[row];
    const Result absent =
        test.name == kBuildRow ? Result{.status = Status::kPass} : undefined_result();
    for (size_t column = 0; column < width(); ++column) {
      const std::string& target = now_.targets[column].name;
      // A row that stands for a broken build is there only while the build is broken.
      const bool absence_tells = lists_all || test.results.at(target).status == Status::kBuildError;
      if (!runs_.back().failing.contains(target) || (past == nullptr && !absence_tells)) {
        continue;
      }
      const Result& result = past != nullptr ? past->results.at(target) : absent;
      if (says_nothing(result)) {
        continue;
      }
      Record& record = records_[row * width() + column];
      record.add(result.status);
      if (record.compared_with == 0) {
        record.compared_with = runs_.size() - 1;
        before_.tests[row].results[target] = result;
      }
    }
  }

  void place_in_time(Chapter& chapter, const PastRun& good, const CommitLister& commits_in) const {
    constexpr size_t kDigits = 10;
    chapter.kind = change::kRegressed;
    if (good.commit.empty() || now_.commit.empty()) {
      chapter.title = "New regressions since the run of " + good.time;
    } else if (good.commit == now_.commit) {
      chapter.title = fmt::format(
          "New regressions with no new commit since {}: suspect the tools, an uncommitted change "
          "or luck",
          good.commit.substr(0, kDigits));
    } else {
      chapter.range = good.commit + ".." + now_.commit;
      chapter.title = fmt::format("New regressions in {}..{}", good.commit.substr(0, kDigits),
                                  now_.commit.substr(0, kDigits));
      chapter.commits = commits_in(chapter.range);
    }
  }

  Matrix& now_;
  Matrix before_;
  std::vector<PastRun> runs_;    // newest first
  std::vector<Record> records_;  // row by row
};

}  // namespace

std::vector<fs::path> runs_in_history(const fs::path& folder, const std::string& before) {
  std::multimap<std::string, fs::path, std::greater<>> by_time;
  for (const fs::path& file : matrices_in(folder)) {
    by_time.emplace(time_stamp_of(file), file);
  }
  std::vector<fs::path> files;
  for (const auto& [stamp, file] : by_time) {
    if (before.empty() || stamp < time_stamp(before)) {
      files.push_back(file);
    }
  }
  return files;
}

void compare_with_runs(Matrix& now, const std::vector<fs::path>& newest_first,
                       const CommitLister& commits_in) {
  forget_comparison(now);
  Comparison comparison(now);
  Strings problems;
  for (size_t index = 0; index < std::min(newest_first.size(), kMostRuns - 1); ++index) {
    throw_if_interrupted();
    try {
      comparison.add(read_matrix(newest_first[index]));
    } catch (const Error& error) {
      problems.emplace_back(error.what());
    }
  }
  now.history = comparison.conclude(commits_in);
  for (const std::string& problem : problems) {
    now.history.chapters.push_back({"note", "Left out of the history: " + problem});
  }
}

void add_to_history(Matrix matrix, const fs::path& folder) {
  // If a partial run were kept, the next whole run would not report its regressions as new.
  if (matrix.partial) {
    return;
  }
  fold_case_rows(matrix);
  forget_comparison(matrix);
  add_case_rows(matrix);
  for_each_result(matrix, [](const auto&, const auto&, Result& result) { result.log.clear(); });
  const std::string name =
      join(words(time_stamp(matrix.time) + " " + matrix.commit.substr(0, 12)), "-");
  write_file(folder / (file_name_for(name) + ".json"), render_json(matrix));
}

}  // namespace archmatrix
