#include "reports/benchmark_tables.h"

#include <fmt/core.h>

#include <cmath>
#include <functional>
#include <set>

namespace archmatrix {
namespace {

// Empty where the benchmark has no such figure.
using Figure = std::function<std::string(const Benchmark&)>;

// At least three significant digits, and every digit before the point.
std::string number(double value) {
  return std::abs(value) >= 100 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

std::string duration(double nanoseconds) {
  for (const auto& [unit, size] : {std::pair("s", 1e9), {"ms", 1e6}, {"us", 1e3}}) {
    if (nanoseconds >= size) {
      return fmt::format("{} {}", number(nanoseconds / size), unit);
    }
  }
  return number(nanoseconds) + " ns";
}

// The subjects of one workload are neighbours. A table with no figure is left out.
void add_table(const Matrix& matrix, const std::string& title, const Figure& figure,
               std::vector<BenchmarkTable>& tables) {
  Strings heading{"benchmark"};
  std::map<std::string, size_t> columns;
  for (const TargetColumn& target : matrix.targets) {
    columns[target.name] = heading.size();
    heading.push_back(target.name);
  }
  std::map<std::string, size_t> workloads;
  std::map<std::pair<size_t, std::string>, Strings> rows;
  for (const Benchmark& benchmark : matrix.benchmarks) {
    const std::string cell = figure(benchmark);
    if (cell.empty() || !columns.contains(benchmark.target)) {
      continue;
    }
    const size_t place = workloads.try_emplace(benchmark.workload, workloads.size()).first->second;
    Strings& row = rows[{place, benchmark.name}];
    row.resize(heading.size(), "-");
    row.front() = benchmark.name;
    row[columns[benchmark.target]] = cell;
  }
  if (!rows.empty()) {
    tables.push_back({title, {heading}});
    for (const auto& [place, row] : rows) {
      tables.back().rows.push_back(row);
    }
  }
}

}  // namespace

std::vector<BenchmarkTable> benchmark_tables(const Matrix& matrix) {
  std::set<std::string> counters;
  std::map<std::pair<std::string, std::string>, std::multiset<double>> rivals;
  for (const Benchmark& benchmark : matrix.benchmarks) {
    for (const auto& [name, value] : benchmark.counters) {
      // A rate is derived from time, so it is no guide to hardware either.
      if (!name.ends_with("_per_second")) {
        counters.insert(name);
      }
    }
    if (!benchmark.subject.empty() && benchmark.nanoseconds > 0) {
      rivals[{benchmark.target, benchmark.workload}].insert(benchmark.nanoseconds);
    }
  }
  std::vector<BenchmarkTable> tables;
  for (const std::string& name : counters) {
    const auto counter = [&](const Benchmark& benchmark) {
      return benchmark.counters.contains(name) ? number(benchmark.counters.at(name)) : "";
    };
    add_table(matrix, "Counter: " + name, counter, tables);
  }
  const auto ratio = [&](const Benchmark& benchmark) {
    const std::multiset<double>& times = rivals[{benchmark.target, benchmark.workload}];
    return times.size() > 1 ? number(benchmark.nanoseconds / *times.begin()) + "x" : "";
  };
  add_table(matrix, "Time against the fastest subject on the same target", ratio, tables);
  const auto time = [](const Benchmark& benchmark) { return duration(benchmark.nanoseconds); };
  add_table(matrix, "Time for one iteration (emulated time is not hardware time)", time, tables);
  return tables;
}

}  // namespace archmatrix
