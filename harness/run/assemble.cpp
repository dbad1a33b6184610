#include "harness/run/assemble.h"

#include <set>

#include "harness/judge/known_failures.h"
#include "harness/rerun/ordering_search.h"
#include "harness/support/interrupt.h"
#include "harness/watch/watch.h"

namespace archmatrix {
namespace {

struct Rows {
  std::vector<TestRow> rows;
  std::map<std::string, size_t> by_name;
  std::map<std::string, Strings> programs;

  TestRow& operator[](const std::string& name) {
    const auto [place, is_new] = by_name.try_emplace(name, rows.size());
    if (is_new) {
      rows.push_back({name});
    }
    return rows[place->second];
  }
};

Result missing_cell(const TargetResults& results, const std::string& test,
                    const Strings& programs) {
  if (results.obstacle) {
    return *results.obstacle;
  }
  if (test == kBuildRow) {
    return {.status = Status::kSkip, .reason = "the build succeeded"};
  }
  if (is_hook_row(test)) {
    return {.status = Status::kSkip, .reason = "the command did not fail here"};
  }
  // Its tests could not be discovered here, but another target knows them.
  for (const std::string& program : programs) {
    if (const auto broken = results.broken_programs.find(program);
        broken != results.broken_programs.end()) {
      return broken->second;
    }
  }
  return undefined_result();
}

// A build that succeeds has no row, unless the baseline must be told that it does.
void add_mended_builds(const Baseline& baseline, const std::vector<TargetResults>& results,
                       Rows& rows) {
  const auto entry = baseline.find(kBuildRow);
  for (const TargetResults& column : results) {
    if (entry != baseline.end() && entry->second.contains(column.target.name) &&
        !column.tests.empty() && !column.obstacle && !column.stray_failure) {
      rows[kBuildRow].results[column.target.name] = {.status = Status::kPass};
    }
  }
}

std::string reproduce_command(const Project& project, const std::string& test,
                              const std::string& target, const Result& result) {
  Strings options{"-t", target};
  for (const Detail& detail : result.details) {
    if (detail.label == kSeedDetail) {
      append(options, {"--seed", detail.text});
    }
  }
  if (test != kBuildRow && !is_hook_row(test)) {
    append(options, {"-R", Pattern::exactly(test)});
  }
  return command_line(project.choice, "run", project_arguments(project, test), options);
}

}  // namespace

Matrix assemble_matrix(const Project& project, const std::vector<TargetResults>& results) {
  Matrix matrix{.commit = project.sources.commit, .partial = interrupted(), .time = time_now()};
  std::set<std::string> listed;
  for (const TargetResults& column : results) {
    listed.insert(column.listed_programs.begin(), column.listed_programs.end());
  }
  Rows rows;
  for (const TargetResults& column : results) {
    const Target& target = column.target;
    Facts tools = column.facts;
    std::erase_if(tools, [](const auto& fact) {
      return !contains({"compiler", "emulator"}, fact.first);
    });
    matrix.targets.push_back(
        {target.name, target.labels(), target.description, target.stand_in, target.limits, tools,
         column.obstacle && column.obstacle->status == Status::kSkip, was_watching_refused()});
    if (column.stray_failure) {
      rows[kBuildRow].results[target.name] = *column.stray_failure;
    }
    for (const JudgedTest& judged : column.tests) {
      if (judged.is_placeholder && !judged.programs.empty() &&
          listed.contains(judged.programs[0])) {
        continue;
      }
      TestRow& row = rows[judged.name];
      row.results[target.name] = judged.result;
      for (const std::string& label : judged.labels) {
        add_once(row.labels, label);
      }
      rows.programs.try_emplace(judged.name, judged.programs);
    }
  }
  if (rows.rows.empty() &&
      std::any_of(results.begin(), results.end(), [](const TargetResults& column) {
        return column.obstacle && column.obstacle->status != Status::kSkip;
      })) {
    for (const fs::path& file : project.loose_files) {
      rows[file.stem()];
    }
    if (project.loose_files.empty()) {
      rows[kBuildRow];
    }
  }
  add_mended_builds(project.settings.baseline, results, rows);
  for (TestRow& row : rows.rows) {
    for (const TargetResults& column : results) {
      const std::string& target = column.target.name;
      if (!row.results.contains(target)) {
        row.results[target] = missing_cell(column, row.name, rows.programs[row.name]);
      }
      Result& result = row.results[target];
      const bool fails = fails_run(result.status);
      apply_known_failures(project.settings, row.name, target, result);
      if (fails || fails_run(result.status)) {
        result.reproduce = reproduce_command(project, row.name, target, result);
      }
    }
  }
  matrix.tests = std::move(rows.rows);
  return matrix;
}

}  // namespace archmatrix
