#include "harness/bench/bench.h"

#include "harness/bench/measurement.h"
#include "harness/run/assemble.h"
#include "harness/run/evaluate.h"
#include "harness/run/single_command.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"

namespace archmatrix {
namespace {

// Looks for the library's option text if it is linked statically, or its entry point if it is
// shared.
bool uses_google_benchmark(const fs::path& program) {
  const fs::path hidden = program.parent_path() / ".libs" / program.filename();
  const std::string content = read_file(fs::exists(hidden) ? hidden : program);
  return mentions(content, "--benchmark_list_tests") ||
         mentions(content, "benchmark22RunSpecifiedBenchmarks") ||
         mentions(content, "libbenchmark_main.so");
}

struct Listed {
  fs::path program;
  std::string name;
  std::string row;
};

// The benchmarks of one target.
class BenchRun {
 public:
  BenchRun(Session& session, const BuiltProject& built, const TestOptions& options,
           Observer& observer)
      : session_(session),
        built_(built),
        target_(built.workspace().toolchain.target.name),
        options_(options),
        observer_(observer) {}

  std::vector<JudgedTest> run(std::vector<Benchmark>& figures) {
    for (const fs::path& program : built_programs(built_)) {
      if (uses_google_benchmark(program)) {
        list(program);
      }
    }
    name_rows();
    std::erase_if(listed_, [this](const Listed& listed) {
      return !options_.selection.takes(listed.row, {});
    });
    observer_.will_run(target_, listed_.size());
    for (const Listed& listed : listed_) {
      tests_.push_back({.name = listed.row, .result = {.reason = "the run was interrupted"}});
      try {
        tests_.back().result = measure(listed, figures);
        observer_.has_run(target_, listed.row, tests_.back().result.status);
      } catch (const Interrupted&) {
        // This benchmark and the remaining ones stay not-run.
      }
    }
    return tests_;
  }

 private:
  // Only standard output holds names, and a program may well log to standard error as it starts.
  void list(const fs::path& program) {
    const fs::path names = session_.scratch().new_path();
    const SingleCommand command{
        .arguments = {"/bin/sh", "-c", R"(exec "$0" --benchmark_list_tests=true >"$1")", program,
                      names},
        .folder = program.parent_path(),
        .timeout = options_.timeout};
    Result result = run_single_command(session_, built_, command).result;
    if (result.status != Status::kPass) {
      result.reason = "it cannot list its benchmarks: " + result.reason;
      tests_.push_back({.name = relative_name(program), .result = result});
      return;
    }
    std::set<std::string> seen;
    for (const std::string& name : lines(read_file(names))) {
      if (seen.insert(name).second) {
        listed_.push_back({program, name, name});
      }
    }
  }

  std::string relative_name(const fs::path& program) const {
    return program.lexically_relative(built_.workspace().build);
  }

  void name_rows() {
    std::map<std::string, size_t> uses;
    for (const Listed& listed : listed_) {
      ++uses[listed.name];
    }
    for (Listed& listed : listed_) {
      if (uses[listed.name] > 1) {
        listed.row += fmt::format(" ({})", relative_name(listed.program));
      }
    }
  }

  Result measure(const Listed& listed, std::vector<Benchmark>& figures) {
    const fs::path report = session_.scratch().new_path();
    const SingleCommand command{
        .arguments = {listed.program, "--benchmark_filter=" + Pattern::exactly(listed.name),
                      "--benchmark_out=" + report.string(), "--benchmark_out_format=json"},
        .folder = listed.program.parent_path(),
        .timeout = options_.timeout,
        .demand = {.cores = session_.scheduler().cores()}};
    auto [result, output, reached_target] = run_single_command(session_, built_, command);
    // A line that the program prints as it starts looks like a name in the listing.
    if (mentions(output, "Failed to match any benchmarks") &&
        mentions(output, listed.name + "\n")) {
      return {.status = Status::kSkip, .reason = "a line of the program's output, not a benchmark"};
    }
    Benchmark benchmark = benchmark_named(listed.row, target_);
    if (result.status == Status::kPass &&
        read_measurement(read_file_or_empty(report), benchmark, result)) {
      figures.push_back(benchmark);
    }
    return result;
  }

  Session& session_;
  const BuiltProject& built_;
  const std::string& target_;
  const TestOptions& options_;
  Observer& observer_;
  std::vector<Listed> listed_;
  std::vector<JudgedTest> tests_;
};

}  // namespace

ProjectChoice with_benchmarks(ProjectChoice choice) {
  if (choice.suites) {
    add_once(choice.build_arguments, kSuiteBenchmarks);
  } else if (!choice.paths.empty() && !fs::is_directory(choice.paths.front())) {
    add_once(choice.build_arguments, "-lbenchmark_main");
    add_once(choice.build_arguments, "-lbenchmark");
  }
  return choice;
}

Matrix run_benchmarks(Session& session, const Project& project, const std::vector<Target>& targets,
                      const TestOptions& options, Observer& observer) {
  std::vector<TargetResults> columns(targets.size());
  std::vector<std::vector<Benchmark>> figures(targets.size());
  in_parallel(targets.size(), [&](size_t index) {
    const auto work = [&](const BuiltProject& built) {
      return BenchRun(session, built, options, observer).run(figures[index]);
    };
    columns[index] = evaluate_work(session, project, targets[index], observer, work);
  });
  Matrix matrix = assemble_matrix(project, columns);
  for (const std::vector<Benchmark>& column : figures) {
    matrix.benchmarks.insert(matrix.benchmarks.end(), column.begin(), column.end());
  }
  for (TestRow& row : matrix.tests) {
    for (auto& [target, result] : row.results) {
      Strings narrowing{"-t", target};
      if (result.status != Status::kBuildError && row.name != kBuildRow) {
        append(narrowing, {"-R", Pattern::exactly(row.name)});
      }
      if (fails_run(result.status)) {
        result.reproduce =
            command_line(project.choice, "bench", project_arguments(project, ""), narrowing);
      }
    }
  }
  return matrix;
}

}  // namespace archmatrix
