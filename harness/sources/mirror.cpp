#include "harness/sources/mirror.h"

#include "harness/support/cache.h"
#include "harness/support/error.h"
#include "harness/support/pattern.h"

namespace archmatrix {
namespace {

constexpr const char* kUnsharedList = "written";

std::set<std::string> unshared_in(const fs::path& folder) {
  const Strings paths = words(read_file_or_empty(folder / kUnsharedList), {"\0", 1});
  return {paths.begin(), paths.end()};
}

// With submodules there is no history, or builds would try to fetch what is already copied.
std::optional<std::string> history_of(const SourceTree& sources) {
  if (sources.commit.empty() || !fs::exists(sources.root / ".git") ||
      fs::exists(sources.root / ".gitmodules")) {
    return std::nullopt;
  }
  return digest({sources.commit,
                 ask_git(sources.root, {"show-ref", "--tags", "--heads"}).value_or(""),
                 ask_git(sources.root, {"symbolic-ref", "HEAD"}).value_or("")});
}

// The mode comes first in a version, and a link's version is its text.
std::string mode_in(const std::string& version) {
  return version.substr(0, version.find(' '));
}

}  // namespace

Mirror::Mirror(const SourceTree& sources, fs::path workspace, fs::path shared_entry, Copies& copies)
    : sources_(sources),
      workspace_(std::move(workspace)),
      shared_entry_(std::move(shared_entry)),
      copies_(copies),
      unshared_(unshared_in(cache_folder() / shared_entry_)),
      is_read_only_(!sources.root.empty() && (fs::status(sources.root).permissions() &
                                              fs::perms::owner_write) == fs::perms::none) {
  own_files_ = {{"", fs::file_type::directory, ""}, {"/", fs::file_type::directory, ""}};
  if (const std::optional<std::string> history = history_of(sources)) {
    own_files_.push_back({".git", fs::file_type::unknown, *history});
  }
  for (const auto* list : {&std::as_const(own_files_), &sources.files, &sources.outside}) {
    for (const SourceFile& file : *list) {
      files_[file.name_in_copy()] = &file;
    }
  }
}

Changes Mirror::changes(const Snapshot& tree) {
  Changes changes;
  for (const auto& [name, file] : files_) {
    const auto copy = copies_.find(name);
    const std::string original = original_of(*file);
    if (copy != copies_.end() && copy->second.original == original) {
      continue;
    }
    if (copy == copies_.end() || file->type != fs::file_type::regular ||
        mode_in(copy->second.original) != mode_in(original)) {
      changes.add(name);
    } else if (is_untouched(name, tree) && is_alike(*file, workspace_ / name)) {
      copy->second.original = original;
    } else {
      changes.add(name, Changes::kContent);
    }
  }
  for (const auto& [name, copy] : copies_) {
    if (!files_.contains(name)) {
      changes.add(name);
    }
  }
  return changes;
}

bool Mirror::is_untouched(const std::string& name, const Snapshot& tree) const {
  const auto copy = copies_.find(name);
  const auto found = tree.find(name);
  return copy != copies_.end() && found != tree.end() && copy->second.version == found->second;
}

std::string Mirror::original_of(const SourceFile& file) const {
  return is_shared(file) ? "shared:" + file.version : file.version;
}

fs::path Mirror::origin_of(const SourceFile& file) const {
  return file.shared_origin.empty() ? sources_.root / file.path : fs::path(file.shared_origin);
}

bool Mirror::is_shared(const SourceFile& file) const {
  return !file.shared_origin.empty() && !unshared_.contains(file.path);
}

bool Mirror::is_alike(const SourceFile& file, const fs::path& copy) const {
  const fs::path origin = origin_of(file);
  return file.size == fs::file_size(copy) &&
         (!sources_.has_true_times || fs::last_write_time(origin) == fs::last_write_time(copy)) &&
         file_digest(origin) == file_digest(copy);
}

std::string Mirror::copy(const std::string& name) {
  const SourceFile& file = *files_.at(name);
  const fs::path to = workspace_ / name;
  if (name == kHistoryCopy) {
    copy_history();
  } else if (file.type == fs::file_type::symlink) {
    fs::create_symlink(file.link, to);
  } else if (is_shared(file)) {
    link_shared(file, to);
  } else if (file.version.empty()) {
    fs::create_directory(to);
  } else {
    copy_plainly(file, to);
  }
  copies_[name] = {original_of(file),
                   name == kHistoryCopy ? history_version() : content_version(to)};
  return copies_[name].version;
}

void Mirror::copy_plainly(const SourceFile& file, const fs::path& to) const {
  const fs::path origin = origin_of(file);
  if (file.type == fs::file_type::directory) {
    fs::create_directory(to);
  } else {
    copy_file_safely(origin, to);
    // Ninja never finishes with a build file from the future.
    fs::last_write_time(to, std::min(fs::last_write_time(origin), fs::last_write_time(to)));
  }
  fs::permissions(to, fs::status(origin).permissions() |
                          (is_read_only_ ? fs::perms::owner_write : fs::perms::none));
}

// The shared copy has a second hard link, whose name records its origin and its version.
void Mirror::link_shared(const SourceFile& file, const fs::path& to) const {
  const CacheEntry entry(shared_entry_);
  const fs::path folder = entry.folder() / digest({file.path});
  const auto name_for = [&](const fs::path& copy) {
    return folder / digest({file.version, content_version(copy)});
  };
  if (!fs::exists(name_for(folder / "data"))) {
    // A file's version changes when it gets a second link, and not with later ones.
    make_empty_folder(folder);
    copy_plainly(file, folder / "data");
    fs::create_hard_link(folder / "data", folder / "draft");
    fs::rename(folder / "draft", name_for(folder / "data"));
  }
  fs::create_hard_link(folder / "data", to);
}

bool Mirror::stop_sharing_unfit_files(const std::vector<fs::path>& failure_logs) const {
  if (std::none_of(files_.begin(), files_.end(),
                   [&](const auto& file) { return is_shared(*file.second); })) {
    return false;
  }
  // gzip stops at the first hard link, and a test may have many, so nothing stays shared.
  static const Pattern refusal("other links?|more than one hard link");
  const bool is_refused =
      std::any_of(failure_logs.begin(), failure_logs.end(),
                  [](const fs::path& log) { return refusal.found_in(read_file_or_empty(log)); });
  std::set<std::string> unfit;
  for (const auto& [name, file] : files_) {
    if (!is_shared(*file) || !copies_.contains(name)) {
      continue;
    }
    const std::string now = content_version(workspace_ / name);
    const Strings then = words(copies_.at(name).version);
    // A file that was replaced has another inode, and the shared one is unharmed.
    if (is_refused || (now != copies_.at(name).version && now != kAbsent &&
                       words(now + " -").at(1) == then.at(1))) {
      unfit.insert(file->path);
    }
  }
  if (unfit.empty()) {
    return false;
  }
  const CacheEntry entry(shared_entry_);
  unfit.merge(unshared_in(entry.folder()));
  write_file(entry.folder() / kUnsharedList, join({unfit.begin(), unfit.end()}, {"\0", 1}));
  return true;
}

// For builds that call `git describe`. The clone borrows the user's objects and cannot write to
// them.
void Mirror::copy_history() const {
  const fs::path folder = workspace_ / kSourceCopy;
  if (ask_git(folder,
              {"clone", "--quiet", "--bare", "--shared", "--template=", sources_.root, ".git"})) {
    ask_git(folder, {"--git-dir=.git", "config", "core.bare", "false"});
    ask_git(folder, {"--git-dir=.git", "read-tree", "HEAD"});
  }
}

std::string Mirror::history_version() const {
  Snapshot files;
  add_to_snapshot(workspace_, kHistoryCopy, files);
  // Merely asking git for the status rewrites this.
  files.erase(kHistoryCopy + std::string("/index"));
  Strings parts;
  for (const auto& [name, version] : files) {
    append(parts, {name, version});
  }
  return files.empty() ? kAbsent : digest(parts);
}

}  // namespace archmatrix
