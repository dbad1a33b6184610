#include "harness/check/hunks.h"

#include "harness/sources/git.h"
#include "harness/support/error.h"
#include "harness/support/file_state.h"
#include "harness/support/path_resolver.h"
#include "harness/support/pattern.h"

namespace archmatrix {
namespace {

// With those of its submodules.
void list_files(const fs::path& top, const fs::path& within, std::set<std::string>& files) {
  for (const std::string& name :
       git_files(top / within, {"--cached", "--others", "--exclude-standard"})) {
    if (!fs::is_directory(fs::symlink_status(top / within / name))) {
      files.insert(within / name);
    } else if (fs::exists(top / within / name / ".git")) {
      list_files(top, within / name, files);
    }
  }
}

bool differ(const fs::path& one, const fs::path& other) {
  const fs::file_status status = fs::symlink_status(one);
  const fs::file_status other_status = fs::symlink_status(other);
  if (status.type() != other_status.type() || !fs::exists(status)) {
    return status.type() != other_status.type();
  }
  if (fs::is_symlink(status)) {
    return fs::read_symlink(one) != fs::read_symlink(other);
  }
  return fs::is_regular_file(status) &&
         (((status.permissions() ^ other_status.permissions()) & fs::perms::owner_exec) !=
              fs::perms::none ||
          fs::file_size(one) != fs::file_size(other) || file_digest(one) != file_digest(other));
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

bool is_code_line(const std::string& line) {
  static const Pattern code(R"(^[[:space:]]*([^[:space:]/*{}]|\*[^ /]))");
  static const Pattern include("^ *# *include");
  return code.found_in(line) && !include.found_in(line);
}

// The removed file that has most of the new one's lines, if one has over half.
std::optional<fs::path> origin_of(const fs::path& added, const std::vector<fs::path>& removed) {
  const Strings own = lines(read_file(added));
  std::optional<fs::path> best;
  auto most = static_cast<ptrdiff_t>(own.size() / 2);
  for (const fs::path& file : removed) {
    const Strings listed = lines(read_file(file));
    const std::set<std::string> old(listed.begin(), listed.end());
    const auto shared = std::count_if(own.begin(), own.end(),
                                      [&](const std::string& line) { return old.contains(line); });
    if (shared > most) {
      most = shared;
      best = file;
    }
  }
  return best;
}

}  // namespace

Hunks::Hunks(const fs::path& base, const fs::path& changed) : changed_(changed) {
  constexpr size_t kMostFiles = 5000;
  constexpr size_t kMostMoves = 100;
  std::set<std::string> files;
  list_files(base, "", files);
  list_files(changed, "", files);
  std::erase_if(files,
                [&](const std::string& file) { return !differ(base / file, changed / file); });
  if (files.size() > kMostFiles) {
    throw Error("the change has more than {} files", kMostFiles);
  }
  std::vector<fs::path> removed;
  for (const std::string& file : files) {
    if (is_small_file(base / file) && !fs::exists(changed / file) && removed.size() < kMostMoves) {
      removed.push_back(base / file);
    }
  }
  for (const std::string& file : files) {
    const size_t earlier = hunks_.size();
    if (is_small_file(base / file) && is_small_file(changed / file)) {
      add_lines(base / file, file);
    } else if (const auto origin = is_small_file(changed / file)
                                       ? origin_of(changed / file, removed)
                                       : std::nullopt) {
      hunks_.push_back({.file = file, .old_name = origin->filename()});
      add_lines(*origin, file);
    }
    if (hunks_.size() == earlier && !fs::is_directory(fs::symlink_status(changed / file))) {
      hunks_.push_back({file});
    }
  }
}

void Hunks::add_lines(const fs::path& old_version, const std::string& file) {
  static const Pattern header(R"(^@@ -([0-9]+),?([0-9]*) \+([0-9]+),?([0-9]*) @@)");
  const ProcessResult diff = run(git_command(
      changed_, {"diff", "--no-index", "--unified=0", "--inter-hunk-context=0", "--no-color",
                 "--no-ext-diff", "--no-textconv", "--", old_version, changed_ / file}));
  for (const std::string& line : lines(diff.output)) {
    if (const auto numbers = line.starts_with("@@") ? header.match(line) : std::nullopt) {
      const auto [old_start, old_count] = range_of((*numbers)[1], (*numbers)[2]);
      const auto [new_start, new_count] = range_of((*numbers)[3], (*numbers)[4]);
      hunks_.push_back({file, old_start, old_count, new_start, new_count});
    }
  }
  if (!hunks_.empty() && hunks_.back().file == file && !hunks_.back().is_whole_file()) {
    texts_[file] = {fields(read_file(old_version), "\n"), fields(read_file(changed_ / file), "\n")};
  }
}

Versions Hunks::lines_of(const Hunk& hunk) const {
  const auto& [before, after] = file_of(hunk);
  return {slice(before, hunk.old_start, hunk.old_start + hunk.old_count),
          slice(after, hunk.new_start, hunk.new_start + hunk.new_count)};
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
    if (!texts_.contains(file)) {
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
  const Hunk& hunk = hunks_[index];
  for (size_t line = hunk.new_start; line < hunk.new_start + hunk.new_count; ++line) {
    if (is_code_line(texts_.at(hunk.file).after.at(line))) {
      return line + 1;
    }
  }
  return hunk.new_start + 1;
}

bool Hunks::has_code(size_t index) const {
  const Hunk& hunk = hunks_[index];
  if (hunk.is_whole_file()) {
    return !texts_.contains(hunk.file) && fs::exists(changed_ / hunk.file);
  }
  const auto [before, after] = lines_of(hunk);
  return std::any_of(before.begin(), before.end(), is_code_line) ||
         std::any_of(after.begin(), after.end(), is_code_line);
}

std::string Hunks::text_of(size_t index) const {
  constexpr size_t kMostLines = 5;
  constexpr size_t kLongestLine = 160;
  const Hunk& hunk = hunks_[index];
  if (hunk.is_whole_file()) {
    return fs::exists(fs::symlink_status(changed_ / hunk.file)) ? "(the whole file)"
                                                                : "(the file's removal)";
  }
  const auto [before, after] = lines_of(hunk);
  Strings shown;
  for (const auto& [sign, side] : {std::pair("-", before), {"+", after}}) {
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
