#include <fmt/core.h>

#include "harness/matrix/renderers.h"
#include "reports/benchmark_tables.h"
#include "reports/overview.h"

namespace archmatrix {
namespace {

// GitHub shows at most 1 MiB of a job summary.
constexpr size_t kMostProblemsInMarkdown = 200;
constexpr size_t kMostRowsInMarkdown = 40;

// A character reference is text in every dialect of Markdown, in a table too.
std::string escaped(std::string_view text) {
  const std::string line = one_line(text);
  std::string safe;
  for (size_t at = 0; at < line.size(); ++at) {
    const auto is_word = [&](size_t index) {
      return index < line.size() && std::isalnum(static_cast<unsigned char>(line[index])) != 0;
    };
    const bool is_inert = line[at] == '_' && is_word(at - 1) && is_word(at + 1);
    const bool is_markup = !is_inert && mentions("\\`*_[]<>&|~#!$@", {&line[at], 1});
    safe += is_markup ? fmt::format("&#{};", static_cast<int>(line[at])) : std::string(1, line[at]);
  }
  return safe;
}

std::string markdown_table(const Matrix& matrix, const Overview& overview) {
  const bool is_exchange = matrix.kind == kExchangeKind;
  std::string text = is_exchange ? "| Writer ↓ Reader → |" : "| Suite | Tests |";
  std::string rule = is_exchange ? "|---|" : "|---|--:|";
  for (const TargetColumn& target : matrix.targets) {
    text += fmt::format(" {} |", escaped(target.name));
    rule += ":-:|";
  }
  text += "\n" + rule + "\n";
  for (const SuiteRow& row : overview.suites) {
    text += fmt::format("| {} |", escaped(row.name));
    text += is_exchange ? "" : fmt::format(" {} |", row.tests);
    for (const Tally& cell : row.cells) {
      text += fmt::format(" {} |", cell.mark());
    }
    text += "\n";
  }
  return text;
}

std::string markdown_figures(const BenchmarkTable& table) {
  std::string text = fmt::format("\n## {}\n\n", escaped(table.title));
  for (const Strings& row : table.rows) {
    std::string rule = "|---|";
    text += fmt::format("| {} |", escaped(row.front()));
    for (size_t column = 1; column < row.size(); ++column) {
      text += fmt::format(" {} |", escaped(row[column]));
      rule += "--:|";
    }
    text += &row == table.rows.data() ? "\n" + rule + "\n" : "\n";
  }
  return text;
}

std::string markdown_history(const Matrix& matrix) {
  std::string text;
  for (const auto& [title, told] : history_passages(matrix)) {
    text += fmt::format("## {}\n\n", escaped(title));
    for (const std::string& line : told) {
      text += fmt::format("- {}\n", escaped(line));
    }
    text += told.empty() ? "" : "\n";
  }
  return text.empty() ? "" : text + "## Matrix\n\n";
}

std::string markdown_causes(const Overview& overview) {
  std::vector<CauseGroup> groups = by_cause(overview.problems);
  groups.resize(std::min(groups.size(), kMostRowsInMarkdown));
  std::string text = "\n## Causes\n\n";
  for (const CauseGroup& group : groups) {
    text +=
        fmt::format("- {} ({})\n", escaped(group.headline()), escaped(group.lines().front().text));
  }
  return text + "\n## Problems\n";
}

}  // namespace

std::string render_markdown(const Matrix& matrix) {
  const Overview overview = overview_of(matrix, kMostRowsInMarkdown);
  std::string text = fmt::format(
      "# {} matrix\n\n{}{}.\n\n{}", matrix.kind == kExchangeKind ? "Exchange" : "Compatibility",
      overview.total.words(),
      (matrix.commit.empty() ? "" : " at " + escaped(matrix.commit)) +
          (matrix.edits.empty() ? "" : " with " + escaped(matrix.edits)) +
          (matrix.caveat.empty()
               ? ""
               : ". " + escaped(matrix.caveat.substr(0, matrix.caveat.size() - 1))),
      markdown_history(matrix) + markdown_table(matrix, overview));
  text += overview.legend.empty() ? "" : "\n" + replace_all(overview.legend, "   ", ", ") + ".\n";
  text += overview.cases.counts.empty()
              ? ""
              : fmt::format("\nCases inside tests: {}.\n", overview.cases.words());
  text += overview.changes.empty() ? "" : "\n## Changes\n\n";
  for (const std::string& change : overview.changes) {
    text += fmt::format("- {}\n", escaped(change));
  }
  text += overview.problems.size() > 1 ? markdown_causes(overview) : "";
  for (size_t index = 0; index < std::min(overview.problems.size(), kMostProblemsInMarkdown);
       ++index) {
    const Finding& problem = overview.problems[index];
    text += fmt::format("\n### {}\n\n", escaped(problem.headline()));
    // Nothing can end an indented code block early, as a fence can be.
    for (const auto& [label, value] : problem.lines("")) {
      text += fmt::format("    {:<10}{}\n", label,
                          replace_all(printable(value), "\n", "\n              "));
    }
  }
  if (overview.problems.size() > kMostProblemsInMarkdown) {
    text += fmt::format("\n{} more are in matrix.json.\n",
                        overview.problems.size() - kMostProblemsInMarkdown);
  }
  for (const BenchmarkTable& measured : benchmark_tables(matrix)) {
    text += markdown_figures(measured);
  }
  Strings notes = overview.excuses;
  append(notes, overview.notes);
  text += notes.empty() ? "" : "\n## Notes\n\n";
  for (const std::string& note : notes) {
    text += fmt::format("- {}\n", escaped(note));
  }
  return text;
}

}  // namespace archmatrix
