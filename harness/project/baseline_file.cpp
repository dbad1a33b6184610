#include "harness/project/baseline_file.h"

#include <fmt/core.h>

namespace archmatrix {

fs::path baseline_file_of(const Project& project) {
  const fs::path& settings = project.choice.settings_file;
  if (fs::is_regular_file(settings)) {
    return settings.parent_path() / (lower_case(settings.stem()) + "-baseline.toml");
  }
  return project.choice.suites ? "" : project.folder / "archmatrix-baseline.toml";
}

Baseline read_baseline(const fs::path& file) {
  constexpr uintmax_t kLargestBaseline = 32 << 20;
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

std::string baseline_text(const Baseline& baseline) {
  std::string text =
      "# Failures that do not fail a run, until they fail in another way.\n"
      "# `archmatrix baseline` writes this file, and with --prune only drops what is mended.\n";
  for (const auto& [test, cells] : baseline) {
    std::map<Strings, Strings> targets_by_marks;
    for (const auto& [target, marks] : cells) {
      targets_by_marks[marks].push_back(toml_string(target));
    }
    for (const auto& [marks, targets] : targets_by_marks) {
      text += fmt::format("\n[[failure]]\ntest = {}\ntargets = [{}]\nidentity = [\n",
                          toml_string(test), join(targets, ", "));
      for (const std::string& mark : marks) {
        text += fmt::format("  {},\n", toml_string(mark));
      }
      text += "]\n";
    }
  }
  return text;
}

}  // namespace archmatrix
