#include "harness/project/mirror.h"

#include "harness/support/error.h"
#include "harness/support/interrupt.h"

namespace archmatrix {

namespace {

bool are_alike(const fs::path& original, const fs::path& copy) {
  const fs::file_status one = fs::symlink_status(original);
  const fs::file_status other = fs::symlink_status(copy);
  return fs::is_regular_file(one) && fs::is_regular_file(other) &&
         (one.permissions() & fs::perms::owner_exec) ==
             (other.permissions() & fs::perms::owner_exec) &&
         fs::file_size(original) == fs::file_size(copy) && read_file(original) == read_file(copy);
}

}  // namespace

Mirror::Mirror(const SourceTree& sources, fs::path folder)
    : sources_(sources), folder_(std::move(folder)) {
  for (const SourceFile& file : sources.files) {
    wanted_[file.path] = file.version;
  }
  const Strings entries = fields(read_file_or_empty(manifest_file()), {"\0", 1});
  for (size_t at = 0; at + 2 < entries.size(); at += 3) {
    settled_[entries[at]] = {entries[at + 1], entries[at + 2]};
  }
}

bool Mirror::is_behind() const {
  std::map<std::string, std::string> copied;
  for (const auto& [path, versions] : settled_) {
    if (!versions.original.empty()) {
      copied[path] = versions.original;
    }
  }
  return copied != wanted_;
}

Mirror::Changes Mirror::update() {
  if (fs::create_directories(folder_)) {
    settled_.clear();
  }
  Changes changes{remove_strays(folder_), {}};
  for (const SourceFile& file : sources_.files) {
    throw_if_interrupted();
    const auto before = settled_.find(file.path);
    const std::string now = file_version(folder_ / file.path);
    const bool is_untouched = before != settled_.end() && before->second.copy == now;
    if (!is_untouched || (before->second.original != file.version &&
                          !are_alike(sources_.root / file.path, folder_ / file.path))) {
      changes.reshaped = changes.reshaped || now == "absent";
      changes.rewritten.push_back(file.path);
      copy(file);
    }
  }
  give_history();
  return changes;
}

void Mirror::settle() {
  std::map<std::string, std::string> files = wanted_;
  for (auto entry = fs::recursive_directory_iterator(folder_); entry != fs::end(entry); ++entry) {
    if (entry->path() == folder_ / ".git") {
      entry.disable_recursion_pending();
    } else {
      files.try_emplace(entry->path().lexically_relative(folder_));
    }
  }
  std::string manifest;
  for (const auto& [path, original] : files) {
    manifest += join({path, original, file_version(folder_ / path), ""}, {"\0", 1});
  }
  update_file(manifest_file(), manifest);
}

bool Mirror::remove_strays(const fs::path& folder) {
  bool reshaped = false;
  for (const fs::path& entry : entries_of(folder)) {
    const std::string path = entry.lexically_relative(folder_);
    const std::string now = file_version(entry);
    const auto before = settled_.find(path);
    const bool was_settled = before != settled_.end();
    const bool is_built =
        was_settled && before->second.original.empty() && before->second.copy == now;
    if (path == ".git") {
      continue;
    }
    if (!wanted_.contains(path) && !is_built) {
      remove_tree(entry);
      reshaped = reshaped || was_settled;
    } else if (now == "folder") {
      reshaped = remove_strays(entry) || reshaped;
    }
  }
  return reshaped;
}

void Mirror::copy(const SourceFile& file) const {
  const fs::path from = sources_.root / file.path;
  const fs::path to = folder_ / file.path;
  if (file.type == fs::file_type::directory && file_version(to) == "folder") {
    return;
  }
  remove_tree(to);
  if (file.type == fs::file_type::directory) {
    fs::create_directory(to);
  } else if (file.type == fs::file_type::symlink) {
    // A link must not lead a build back into the user's tree, nor lose a file outside it.
    const fs::path destination = fs::weakly_canonical(from.parent_path() / fs::read_symlink(from));
    fs::create_symlink(is_inside(destination, sources_.root)
                           ? destination.lexically_relative(from.parent_path())
                           : destination,
                       to);
  } else {
    fs::copy_file(from, to);
    fs::permissions(to, fs::perms::owner_read | fs::perms::owner_write, fs::perm_options::add);
    // A first copy keeps the order of times, which autotools relies on. A later one must look new
    // even if the user went back to an older file.
    if (settled_.empty()) {
      fs::last_write_time(to, std::min(fs::last_write_time(from), fs::last_write_time(to)));
    }
  }
}

// For builds that call `git describe`. The clone borrows the user's objects and cannot write to
// them. With submodules there is none, or builds would try to fetch what is already copied.
void Mirror::give_history() const {
  const fs::path history = folder_ / ".git";
  const fs::path stamp = history / "archmatrix-commit";
  if (read_file_or_empty(stamp) == sources_.commit || !fs::exists(sources_.root / ".git") ||
      fs::exists(sources_.root / ".gitmodules")) {
    return;
  }
  remove_tree(history);
  if (ask_git(folder_,
              {"clone", "--quiet", "--bare", "--shared", "--template=", sources_.root, history}) &&
      ask_git(folder_, {"--git-dir=.git", "config", "core.bare", "false"}) &&
      ask_git(folder_, {"--git-dir=.git", "read-tree", "HEAD"})) {
    write_file(stamp, sources_.commit);
  }
}

}  // namespace archmatrix
