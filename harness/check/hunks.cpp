#include "harness/check/hunks.h"

#include "harness/check/work_tree.h"
#include "harness/support/error.h"
#include "harness/support/path_resolver.h"
#include "harness/support/pattern.h"

namespace archmatrix {
namespace {

std::set<std::string> changed_files(const fs::path& base, const std::string& commit,
                                    const fs::path& changed) {
  const std::optional<std::string> tracked =
      ask_git(changed, {"diff", "--name-only", "-z", "--no-renames", "--no-relative",
                        "--ignore-submodules=none", commit, "--"});
  if (!tracked) {
    throw Error("git cannot list the files that differ from {}", commit);
  }
  Strings listed = words(*tracked, {"\0", 1});
  append(listed, git_files(changed, {"--others", "--exclude-standard"}));
  std::set<std::string> files;
  for (const std::string& path : listed) {
    bool is_submodule = false;
    for (const fs::path& top : {base, changed}) {
      if (fs::exists(top / path / ".git")) {
        is_submodule = true;
        for (const std::string& inner :
             git_files(top / path, {"--cached", "--others", "--exclude-standard"})) {
          files.insert(fs::path(path) / inner);
        }
      }
    }
    if (!is_submodule) {
      files.insert(path);
    }
  }
  return files;
}

bool is_small_file(const fs::path& file) {
  constexpr uintmax_t kLargestText = 16 << 20;
  return fs::is_regular_file(fs::symlink_status(file)) && fs::file_size(file) <= kLargestText;
}

// A header such as "@@ -3,2 +3 @@" counts from 1, and names the line before an empty side.
std::pair<size_t, size_t> range_of(const std::string& start, const std::string& count) {
  const size_t lines = count.empty() ? 1 : std::stoul(count);
  return {std::stoul(start) - (lines == 0 ? 0 : 1), lines};
}

Strings slice(const Strings& lines, size_t start, size_t end) {
  return {lines.begin() + static_cast<ptrdiff_t>(std::min(start, lines.size())),
          lines.begin() + static_cast<ptrdiff_t>(std::min(end, lines.size()))};
}

}  // namespace

Hunks::Hunks(const fs::path& base, const std::string& commit, const fs::path& changed)
    : changed_(changed) {
  constexpr size_t kMostFiles = 5000;
  const std::set<std::string> files = changed_files(base, commit, changed);
  if (files.size() > kMostFiles) {
    throw Error("the change has more than {} files", kMostFiles);
  }
  for (const std::string& file : files) {
    add_file(base, file);
  }
}

void Hunks::add_file(const fs::path& base, const std::string& file) {
  static const Pattern header(R"(^@@ -([0-9]+),?([0-9]*) \+([0-9]+),?([0-9]*) @@)");
  const size_t earlier = hunks_.size();
  if (is_small_file(base / file) && is_small_file(changed_ / file)) {
    const std::string before = read_file(base / file);
    const std::string after = read_file(changed_ / file);
    if (before == after &&
        fs::status(base / file).permissions() == fs::status(changed_ / file).permissions()) {
      return;
    }
    texts_[file] = {fields(before, "\n"), fields(after, "\n")};
    const ProcessResult diff = run(git_command(
        base, {"diff", "--no-index", "--unified=0", "--inter-hunk-context=0", "--no-color",
               "--no-ext-diff", "--no-textconv", "--", base / file, changed_ / file}));
    for (const std::string& line : lines(diff.output)) {
      if (const auto numbers = line.starts_with("@@") ? header.match(line) : std::nullopt) {
        const auto [old_start, old_count] = range_of((*numbers)[1], (*numbers)[2]);
        const auto [new_start, new_count] = range_of((*numbers)[3], (*numbers)[4]);
        hunks_.push_back({file, old_start, old_count, new_start, new_count});
      }
    }
  }
  if (hunks_.size() == earlier && !fs::is_directory(fs::symlink_status(changed_ / file))) {
    hunks_.push_back({file});
  }
}

void Hunks::apply(const HunkSet& chosen, const fs::path& folder) const {
  std::map<std::string, std::vector<const Hunk*>> by_file;
  for (const size_t index : chosen) {
    by_file[hunks_[index].file].push_back(&hunks_[index]);
  }
  for (const auto& [file, hunks] : by_file) {
    const fs::path to = folder / file;
    const fs::path from = changed_ / file;
    // A link of the base's could lead into the user's own files.
    if (!PathResolver().resolve(to.parent_path()).links.empty()) {
      continue;
    }
    if (hunks.front()->is_whole_file()) {
      remove_tree(to);
      if (fs::exists(fs::symlink_status(from))) {
        fs::create_directories(to.parent_path());
        fs::copy(from, to, fs::copy_options::copy_symlinks);
      }
      continue;
    }
    const auto& [before, after] = texts_.at(file);
    Strings mixed;
    size_t copied = 0;
    for (const Hunk* hunk : hunks) {
      append(mixed, slice(before, copied, hunk->old_start));
      append(mixed, slice(after, hunk->new_start, hunk->new_start + hunk->new_count));
      copied = hunk->old_start + hunk->old_count;
    }
    append(mixed, slice(before, copied, before.size()));
    write_file(to, join(mixed, "\n"));
    fs::permissions(to, fs::status(from).permissions());
  }
}

size_t Hunks::line_of(size_t index) const {
  static const Pattern code(R"(^[[:space:]]*([^[:space:]/*{}]|\*[^ /]))");
  const Hunk& hunk = hunks_[index];
  for (size_t line = hunk.new_start; line < hunk.new_start + hunk.new_count; ++line) {
    if (code.found_in(texts_.at(hunk.file).after.at(line))) {
      return line + 1;
    }
  }
  return hunk.new_start + 1;
}

std::string Hunks::text_of(size_t index) const {
  constexpr size_t kMostLines = 5;
  constexpr size_t kLongestLine = 160;
  const Hunk& hunk = hunks_[index];
  if (hunk.is_whole_file()) {
    return fs::exists(fs::symlink_status(changed_ / hunk.file)) ? "(the whole file)"
                                                                : "(the file's removal)";
  }
  const auto& [before, after] = texts_.at(hunk.file);
  Strings shown;
  for (const auto& [sign, side] :
       {std::pair("-", slice(before, hunk.old_start, hunk.old_start + hunk.old_count)),
        {"+", slice(after, hunk.new_start, hunk.new_start + hunk.new_count)}}) {
    for (const std::string& line : slice(side, 0, kMostLines)) {
      shown.push_back(sign + abridge(replace_all(line, "\r", ""), kLongestLine));
    }
    if (side.size() > kMostLines) {
      shown.push_back(fmt::format("{} … and {} more lines", sign, side.size() - kMostLines));
    }
  }
  return join(shown, "\n");
}

}  // namespace archmatrix
