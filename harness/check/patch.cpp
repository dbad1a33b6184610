#include "harness/check/patch.h"

#include "harness/check/work_tree.h"
#include "harness/support/error.h"
#include "harness/support/pattern.h"

namespace archmatrix {
namespace {

// Mail and Windows editors change a patch's line endings, and its files may have either kind.
std::string clean_text(const fs::path& patch) {
  const std::string text = read_file(patch);
  const bool has_crlf_headers =
      Pattern("^(\\+\\+\\+ |@@ .* @@).*\r$").found_in(text) && Pattern("^--- .*\r$").found_in(text);
  return (has_crlf_headers ? replace_all(text, "\r\n", "\n") : text)
      .substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

// git passes over these lines, and would check less than the change.
void refuse_incomplete(const fs::path& patch, const std::string& text) {
  if (!Pattern("^(\\+\\+\\+ |diff --git )").found_in(text) && !mentions(text, "Only in ")) {
    throw Error(
        "cannot apply {}: it is not a unified diff; make it with `git diff --no-color` or `diff "
        "-u`",
        patch.string());
  }
  if (const auto only = Pattern("^Only in [^ ].*: .*").match(text)) {
    throw Error("cannot apply {}: it says '{}', and lacks that file; make it with `diff -ruN`",
                patch.string(), only->front());
  }
  if (const auto binary = Pattern("^Binary files .* differ$").match(text)) {
    throw Error("cannot apply {}: it says '{}'; make it with `git diff --binary`", patch.string(),
                binary->front());
  }
}

// How many folders to strip, if a header tells: its two names then differ in their first.
std::optional<int> stated_level(const std::string& text) {
  const auto names = Pattern(R"(^diff (-[^ ]+ )+"?([^ /]+)/[^ ]* "?([^ /]+)/[^ ]*$)").match(text);
  if (names && (*names)[2] != (*names)[3]) {
    return 1;
  }
  if (Pattern(R"(^diff --git (.*) \1$)").found_in(text)) {
    return 0;
  }
  return Pattern(R"(^diff --git "?a/)").found_in(text) ? std::optional(1) : std::nullopt;
}

// One way to read the patch's names.
struct Reading {
  Strings options;
  // Of the files that it names, how many are there, and how many have their folder there.
  size_t files = 0;
  size_t folders = 0;
};

std::optional<Reading> try_reading(const fs::path& folder, const Strings& options) {
  Strings arguments{"apply", "--check", "--numstat", "-z"};
  append(arguments, options);
  const std::optional<std::string> listing = ask_git(folder, arguments);
  if (!listing || listing->empty()) {
    return std::nullopt;
  }
  Reading reading{options};
  for (const std::string& entry : words(*listing, {"\0", 1})) {
    const fs::path file = folder / fields(entry, "\t").back();
    reading.files += fs::exists(fs::symlink_status(file)) ? 1 : 0;
    reading.folders += fs::is_directory(file.parent_path()) ? 1 : 0;
  }
  return reading;
}

// Those that apply, the likeliest first.
std::vector<Reading> readings_of(const std::string& text, const fs::path& file,
                                 const fs::path& folder, const fs::path& subfolder) {
  constexpr int kMostLevels = 12;
  const std::optional<int> stated = stated_level(text);
  // git names files from the top, and diff from the folder that it was run in.
  std::vector<fs::path> starts{"", subfolder};
  if (subfolder == ".") {
    starts.pop_back();
  } else if (!mentions(text, "diff --git ")) {
    std::swap(starts[0], starts[1]);
  }
  // git takes a hunk with no context for a mistake, unless it is told.
  const char* context =
      text.find("\n ", text.find("\n@@ ")) != text.npos ? "--no-unidiff-zero" : "--unidiff-zero";
  std::vector<Reading> readings;
  for (int step = 0; step <= kMostLevels; ++step) {
    const int level = step == 0 ? stated.value_or(0) : step <= stated.value_or(0) ? step - 1 : step;
    for (const fs::path& start : starts) {
      std::optional<Reading> reading = try_reading(
          folder, {fmt::format("-p{}", level), "--directory=" + start.string(), context, file});
      // New files apply at any level, so only a file that is there can overrule a header.
      const bool is_usual =
          stated ? step == 0 : level == (Pattern("^\\+\\+\\+ b/").found_in(text) ? 1 : 0);
      if (reading && (reading->files > 0 || is_usual)) {
        readings.push_back(std::move(*reading));
      }
    }
    if (!readings.empty()) {
      break;
    }
  }
  std::stable_sort(readings.begin(), readings.end(), [](const Reading& one, const Reading& other) {
    return std::tie(one.files, one.folders) > std::tie(other.files, other.folders);
  });
  if (!stated && !readings.empty() && readings.front().files + readings.front().folders == 0) {
    throw Error(
        "cannot tell where the patch's new files go, since their folder is new too; make it "
        "with `git diff`, or with `diff -ruN a b`");
  }
  return readings;
}

}  // namespace

void apply_patch(const fs::path& patch, const fs::path& repository, const fs::path& folder,
                 const fs::path& subfolder) {
  const std::string text = clean_text(patch);
  refuse_incomplete(patch, text);
  const fs::path clean = folder / ".git/change.patch";
  write_file(clean, text);
  const std::string purpose = fmt::format("apply {} to the base", patch.string());
  const std::vector<Reading> readings = readings_of(text, clean, folder, subfolder);
  // If none applies, git says why.
  Strings arguments{"apply", "--whitespace=nowarn"};
  append(arguments, readings.empty()
                        ? Strings{fmt::format("-p{}", stated_level(text).value_or(0)), clean}
                        : readings.front().options);
  // Only the index knows which commit a submodule is at.
  if (Pattern("^\\+Subproject commit ").found_in(text)) {
    Strings to_index = arguments;
    to_index.insert(to_index.begin() + 1, "--cached");
    run_git(folder, to_index, purpose);
    check_out_submodules(repository, folder);
  }
  run_git(folder, arguments, purpose);
}

}  // namespace archmatrix
