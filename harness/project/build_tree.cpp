#include "harness/project/build_tree.h"

#include "harness/support/interrupt.h"

namespace archmatrix {
namespace {

// The entries for what a folder holds, at any depth.
template <typename Map>
auto contents_of(Map& map, const std::string& folder) {
  return std::pair(map.lower_bound(folder + '/'), map.lower_bound(folder + char{'/' + 1}));
}

template <typename Map>
void erase_tree(Map& map, const std::string& name) {
  map.erase(name);
  const auto [first, last] = contents_of(map, name);
  map.erase(first, last);
}

template <typename Map>
void add_tree(const Map& map, const std::string& name, std::set<std::string>& names) {
  if (map.contains(name)) {
    names.insert(name);
  }
  for (auto [entry, last] = contents_of(map, name); entry != last; ++entry) {
    names.insert(entry->first);
  }
}

// Lets us change a folder that the sources have read-only, for as long as it lives.
class WriteAccess {
 public:
  explicit WriteAccess(fs::path folder) : folder_(std::move(folder)) {
    if (struct stat status{};
        stat(folder_.c_str(), &status) == 0 && (status.st_mode & S_IRWXU) != S_IRWXU) {
      mode_ = status.st_mode;
      chmod(folder_.c_str(), status.st_mode | S_IRWXU);
    }
  }
  WriteAccess(const WriteAccess&) = delete;
  WriteAccess& operator=(const WriteAccess&) = delete;
  ~WriteAccess() {
    if (mode_) {
      chmod(folder_.c_str(), *mode_);
    }
  }

 private:
  fs::path folder_;
  std::optional<mode_t> mode_;
};

fs::file_time_type time_from(int64_t count) {
  return fs::file_time_type(fs::file_time_type::duration(count));
}

}  // namespace

Strings differences(const Snapshot& before, const Snapshot& after) {
  std::vector<Snapshot::value_type> unlike;
  std::set_symmetric_difference(before.begin(), before.end(), after.begin(), after.end(),
                                std::back_inserter(unlike));
  Strings names;
  for (const auto& [name, version] : unlike) {
    if (names.empty() || names.back() != name) {
      names.push_back(name);
    }
  }
  return names;
}

BuildTree::BuildTree(const SourceTree& sources, const fs::path& workspace,
                     const fs::path& shared_entry, WorkspaceRecord& record)
    : workspace_(workspace),
      record_(record),
      mirror_(sources, workspace, shared_entry, record.copies) {}

Snapshot BuildTree::snapshot() const {
  Snapshot tree;
  for (const char* folder : {kSourceCopy, kOutsideCopy, kBuildFolder}) {
    add_to_snapshot(workspace_, folder, tree);
  }
  if (tree.contains(kHistoryCopy)) {
    erase_tree(tree, kHistoryCopy);
    tree[kHistoryCopy] = mirror_.history_version();
  }
  return tree;
}

void BuildTree::reset(const Snapshot& now, Changes changed_sources) {
  record_.configuration = {};
  record_.build = {};
  record_.tree = now;
  for (const auto& [name, version] : now) {
    if (!mirror_.is_untouched(name, now)) {
      changed_sources.add(name);
    }
  }
  for (const auto& [name, file] : mirror_.files()) {
    if (!now.contains(name)) {
      changed_sources.add(name);
    }
  }
  put_back(changed_sources);
}

void BuildTree::keep_configuration() {
  const Snapshot now = snapshot();
  for (const std::string& name : differences(record_.tree, now)) {
    const fs::path path = workspace_ / name;
    const fs::file_status status = fs::symlink_status(path);
    ConfiguredFile& kept = record_.configuration.files[name];
    if (name == kHistoryCopy) {
      record_.configuration.files.erase(name);
    } else if (fs::is_symlink(status)) {
      kept = {ConfiguredFile::kLink, {name, fs::read_symlink(path)}};
    } else if (fs::is_directory(status)) {
      kept = {ConfiguredFile::kFolder, {name, "", static_cast<unsigned>(status.permissions())}};
    } else if (fs::is_regular_file(status) && access(path.c_str(), R_OK) == 0) {
      kept = {ConfiguredFile::kFile, record_.store.keep(name),
              fs::last_write_time(path).time_since_epoch().count()};
    } else if (fs::exists(status)) {
      record_.configuration.steps.push_back({.doubt = "it makes a file that cannot be kept"});
    }
  }
  record_.tree = now;
}

bool BuildTree::put_back(const Changes& files) {
  std::set<std::string> wanted;
  PathResolver resolver;
  for (const auto& [name, extent] : files.paths()) {
    const fs::path path = workspace_ / name;
    if (name.starts_with('/') || files.covers(fs::path(name).parent_path().native())) {
      continue;
    }
    // A link that has since taken a folder's place could lead anywhere.
    if (resolver.resolve(path, false).links.empty()) {
      const WriteAccess access(path.parent_path());
      remove_tree(path);
    }
    erase_tree(record_.tree, name);
    erase_tree(record_.copies, name);
    add_tree(mirror_.files(), name, wanted);
    add_tree(record_.configuration.files, name, wanted);
  }
  bool is_whole = true;
  for (const std::string& name : wanted) {
    throw_if_interrupted();
    const WriteAccess access((workspace_ / name).parent_path());
    const auto configured = record_.configuration.files.find(name);
    if (mirror_.files().contains(name) && (configured == record_.configuration.files.end() ||
                                           fs::is_directory((workspace_ / name).parent_path()))) {
      record_.tree[name] = mirror_.copy(name);
    }
    if (configured != record_.configuration.files.end()) {
      is_whole = restore(name, configured->second) && is_whole;
    }
  }
  return is_whole;
}

bool BuildTree::restore(const std::string& name, const ConfiguredFile& configured) {
  const fs::path path = workspace_ / name;
  remove_tree(path);
  record_.tree.erase(name);
  switch (configured.type) {
    case ConfiguredFile::kRemoved:
      return true;
    case ConfiguredFile::kLink:
      fs::create_symlink(configured.file.digest, path);
      break;
    case ConfiguredFile::kFolder:
      fs::create_directory(path);
      fs::permissions(path, fs::perms(configured.file.mode));
      break;
    case ConfiguredFile::kFile:
      if (!record_.store.restore(configured.file)) {
        return false;
      }
      fs::last_write_time(path, time_from(configured.time));
      break;
  }
  record_.tree[name] = content_version(path);
  return true;
}

void BuildTree::renew_configuration() {
  std::multimap<int64_t, ConfiguredFile*, std::greater<>> newest_first;
  for (auto& [name, configured] : record_.configuration.files) {
    if (configured.type == ConfiguredFile::kFile &&
        configured.time >= record_.configuration.start) {
      newest_first.emplace(configured.time, &configured);
    }
  }
  int64_t time = file_time_now(workspace_);
  std::optional<int64_t> previous;
  for (const auto& [old_time, configured] : newest_first) {
    time -= previous == old_time ? 0 : 1;
    previous = old_time;
    configured->time = time;
    const fs::path path = workspace_ / configured->file.name;
    fs::last_write_time(path, time_from(time));
    record_.tree[configured->file.name] = content_version(path);
  }
}

int64_t file_time_now(const fs::path& folder) {
  write_file(folder / "now", "");
  return fs::last_write_time(folder / "now").time_since_epoch().count();
}

}  // namespace archmatrix
