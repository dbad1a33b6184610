#include "harness/project/baseline_file.h"

#include <fmt/core.h>

#include <utility>

namespace archmatrix {
namespace {

constexpr uintmax_t kLargestBaseline = 32 << 20;
constexpr const char* kHeading =
    "# Failures that do not fail a run, until they fail in another way.\n"
    "# `archmatrix baseline` writes this file, and with --prune only drops what is mended.\n";

// toml++ drops comments.
std::string comment_in(const std::string& line) {
  char quote = 0;
  for (size_t at = 0; at < line.size(); ++at) {
    if (quote == 0 && line[at] == '#') {
      return line.substr(at) + "\n";
    }
    if (quote == '"' && line[at] == '\\') {
      ++at;
    } else if (line[at] == quote || (quote == 0 && (line[at] == '"' || line[at] == '\''))) {
      quote = quote == 0 ? line[at] : '\0';
    }
  }
  return "";
}

// By test. A comment belongs to the entry that it is in or above, and "" has those at the end.
std::map<std::string, std::string> comments_in(const fs::path& file) {
  std::map<std::string, std::string> comments;
  if (!fs::exists(file)) {
    return comments;
  }
  std::vector<TomlTable> entries = TomlTable::parse(file, kLargestBaseline).table_list("failure");
  auto next = entries.begin();
  std::string test;
  std::string waiting;
  for (const std::string& line : lines(read_file(file))) {
    const std::string comment = comment_in(line);
    waiting += mentions(kHeading, comment) && comment.size() > 2 ? "" : comment;
    if (trim(line).starts_with("[[") && next != entries.end()) {
      (next++)->read("test", test);
    }
    if (!trim(line).starts_with('#')) {
      comments[test] += std::exchange(waiting, "");
    }
  }
  comments[""] += waiting;
  return comments;
}

}  // namespace

fs::path baseline_file_of(const Project& project) {
  const fs::path& settings = project.choice.settings_file;
  if (fs::is_regular_file(settings)) {
    return settings.parent_path() / (lower_case(settings.stem()) + "-baseline.toml");
  }
  return project.choice.suites ? "" : project.folder / "archmatrix-baseline.toml";
}

Baseline read_baseline(const fs::path& file) {
  Baseline baseline;
  if (!fs::exists(file)) {
    return baseline;
  }
  TomlTable document = TomlTable::parse(file, kLargestBaseline);
  for (TomlTable& entry : document.table_list("failure")) {
    std::string test;
    Strings targets;
    Strings marks;
    entry.read("test", test);
    entry.read("targets", targets);
    entry.read("identity", marks);
    entry.reject_unknown_keys();
    if (test.empty() || targets.empty() || marks.empty()) {
      entry.reject(test.empty()      ? "test"
                   : targets.empty() ? "targets"
                                     : "identity",
                   "is required in a [[failure]]");
    }
    for (const std::string& target : targets) {
      append(baseline[test][lower_case(target)], marks);
    }
  }
  document.reject_unknown_keys();
  return baseline;
}

std::string baseline_text(const Baseline& baseline, const fs::path& earlier) {
  std::map<std::string, std::string> comments = comments_in(earlier);
  std::string text = kHeading;
  for (const auto& [test, cells] : baseline) {
    std::map<Strings, Strings> targets_by_marks;
    for (const auto& [target, marks] : cells) {
      targets_by_marks[marks].push_back(toml_string(target));
    }
    for (const auto& [marks, targets] : targets_by_marks) {
      text +=
          fmt::format("\n{}[[failure]]\ntest = {}\ntargets = [{}]\nidentity = [\n",
                      std::exchange(comments[test], ""), toml_string(test), join(targets, ", "));
      for (const std::string& mark : marks) {
        text += fmt::format("  {},\n", toml_string(mark));
      }
      text += "]\n";
    }
  }
  return comments[""].empty() ? text : text + "\n" + comments[""];
}

}  // namespace archmatrix
