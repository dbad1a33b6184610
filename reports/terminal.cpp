#include <fmt/core.h>

#include "harness/matrix/renderers.h"
#include "reports/benchmark_tables.h"
#include "reports/overview.h"

namespace archmatrix {
namespace {

// With these, a run of many failures fits one screen.
constexpr size_t kMostRowsInTerminal = 16;
constexpr size_t kMostProblemsInFull = 4;
constexpr size_t kMostCausesInFull = 4;
constexpr size_t kMostCauses = 10;
constexpr size_t kMostExcuses = 12;
constexpr size_t kWidestName = 40;

std::string painted(const std::string& text, Status status, TerminalStyle style) {
  const int colour = fails_run(status) ? 31 : status == Status::kPass ? 32 : 33;
  return style.colour ? fmt::format("\033[{}m{}\033[0m", colour, text) : text;
}

size_t letters_in(const std::string& text) {
  return static_cast<size_t>(
      std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xc0) != 0x80; }));
}

std::string terminal_table(const Matrix& matrix, const Overview& overview, TerminalStyle style) {
  size_t name_width = 0;
  std::vector<size_t> widths;
  for (const TargetColumn& target : matrix.targets) {
    widths.push_back(target.name.size() + 2);
  }
  for (const SuiteRow& row : overview.suites) {
    name_width = std::max(name_width, std::min(one_line(row.name).size(), kWidestName));
    for (size_t column = 0; column < widths.size(); ++column) {
      widths[column] = std::max(widths[column], letters_in(row.cells[column].mark()) + 3);
    }
  }
  std::string text;
  const size_t margin = name_width + 6;
  for (size_t first = 0, end = 0; first < widths.size(); first = end) {
    text += std::string(margin, ' ');
    for (size_t used = margin; end < widths.size() && (end == first || style.width == 0 ||
                                                       used + widths[end] <= style.width);
         used += widths[end++]) {
      text += fmt::format("{:^{}}", one_line(matrix.targets[end].name), widths[end]);
    }
    for (const SuiteRow& row : overview.suites) {
      text += fmt::format("\n{:<{}.{}} {:>4} ", one_line(row.name), name_width, kWidestName,
                          matrix.kind == kExchangeKind ? "→" : std::to_string(row.tests));
      for (size_t column = first; column < end; ++column) {
        const Tally& cell = row.cells[column];
        text += painted(fmt::format("{:^{}}", cell.mark(), widths[column]), cell.worst(), style);
      }
    }
    text += "\n\n";
  }
  return text;
}

std::string terminal_figures(const BenchmarkTable& table) {
  std::vector<size_t> widths(table.rows.front().size());
  for (const Strings& row : table.rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], one_line(row[column]).size());
    }
  }
  std::string text = one_line(table.title) + "\n";
  for (const Strings& row : table.rows) {
    text += fmt::format("  {:<{}}", one_line(row.front()), widths.front());
    for (size_t column = 1; column < row.size(); ++column) {
      text += fmt::format("  {:>{}}", one_line(row[column]), widths[column]);
    }
    text += "\n";
  }
  return text + "\n";
}

std::string terminal_history(const Matrix& matrix) {
  std::string text;
  for (const auto& [title, told] : history_passages(matrix)) {
    text += one_line(title) + "\n";
    for (const std::string& line : told) {
      text += fmt::format("  {}\n", one_line(line));
    }
    text += "\n";
  }
  return text;
}

std::string rest_of(size_t count, size_t shown) {
  return count > shown ? fmt::format("… and {} more in matrix.json\n", count - shown) : "";
}

std::string labelled(const std::vector<Detail>& details) {
  std::string text;
  for (const auto& [label, value] : details) {
    text +=
        fmt::format("  {:<10}{}\n", label, replace_all(printable(value), "\n", "\n            "));
  }
  return text + "\n";
}

std::string terminal_problems(const Overview& overview, const fs::path& report_folder,
                              TerminalStyle style) {
  std::string text;
  if (overview.problems.size() <= kMostProblemsInFull) {
    for (const Finding& problem : overview.problems) {
      text += painted(one_line(problem.headline()), problem.example->status, style) + "\n";
      text += labelled(problem.lines(report_folder));
    }
    return text;
  }
  const std::vector<CauseGroup> groups = by_cause(overview.problems);
  for (size_t index = 0; index < std::min(groups.size(), kMostCauses); ++index) {
    const CauseGroup& group = groups[index];
    text += painted(one_line(group.headline()), group.first.example->status, style) + "\n";
    if (index < kMostCausesInFull) {
      text += labelled(group.lines());
    }
  }
  return text + rest_of(groups.size(), kMostCauses) +
         "Each group shows its first test; summary.md and index.html show all.\n";
}

}  // namespace

std::string render_terminal(const Matrix& matrix, const fs::path& report_folder,
                            TerminalStyle style) {
  const Overview overview = overview_of(matrix, kMostRowsInTerminal);
  std::string text = terminal_history(matrix);
  text += matrix.kind == kExchangeKind ? "Exchange: each row wrote, and each column read\n" : "";
  for (const BenchmarkTable& measured : benchmark_tables(matrix)) {
    text += terminal_figures(measured);
  }
  text += terminal_table(matrix, overview, style);
  text += overview.legend.empty() ? "" : overview.legend + "\n\n";
  text += terminal_problems(overview, report_folder, style);
  for (size_t index = 0; index < std::min(overview.excuses.size(), kMostExcuses); ++index) {
    text += one_line(overview.excuses[index]) + "\n";
  }
  text += rest_of(overview.excuses.size(), kMostExcuses);
  for (const std::string& note : overview.notes) {
    text += one_line(note) + "\n";
  }
  for (const std::string& change : overview.changes) {
    text += one_line(change) + "\n";
  }
  if (!overview.cases.counts.empty()) {
    text += fmt::format("Cases inside tests: {}\n", overview.cases.words());
  }
  return text + painted(overview.total.words(), overview.total.worst(), style) + "\n";
}

}  // namespace archmatrix
