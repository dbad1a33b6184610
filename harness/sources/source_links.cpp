#include "harness/sources/source_links.h"

#include <set>

#include "harness/support/path_resolver.h"

namespace archmatrix {
namespace {

// A link's destination that passes either limit is not copied.
constexpr size_t kMostFilesToBring = 10'000;
constexpr uintmax_t kMostBytesToBring = 64 << 20;
constexpr size_t kMostFilesToSearch = 500'000;

class LinkRedirector {
 public:
  LinkRedirector(const fs::path& root, const fs::path& original_root) : roots_{root} {
    if (!original_root.empty()) {
      roots_.push_back(original_root);
    }
  }

  // `may_bring` lets what the link leads to be copied.
  void redirect(SourceFile& link, const fs::path& path, bool may_bring) {
    const fs::path text = fs::is_symlink(path) ? fs::read_symlink(path) : path;
    const fs::path folder = fs::path(link.name_in_copy()).parent_path();
    // A checkout's links out of the tree are relative to the tree that it stands for.
    const fs::path destination = destination_of((roots_.back() / link.path).parent_path() / text);
    const fs::path within = (fs::path(link.path).parent_path() / text).lexically_normal();
    if (within.is_relative() && *within.begin() != "..") {
      link.link = text;
    } else if (const std::optional<fs::path> copy = copy_of(destination, may_bring)) {
      link.link = copy->lexically_relative(folder);
    } else {
      link.link = text.is_absolute() ? text : destination;
    }
    link.version = link.link;
  }

  std::vector<SourceFile> finish() {
    // Links to its neighbours keep a path through ".." working from the copy.
    for (const fs::path& folder : std::set(parents_)) {
      add_links_to_entries(folder);
    }
    std::vector<SourceFile> files;
    files.reserve(outside_.size());
    for (auto& [path, file] : outside_) {
      files.push_back(std::move(file));
    }
    return files;
  }

 private:
  fs::path destination_of(const fs::path& path) {
    const ResolvedPath resolved = resolver_.resolve(path);
    return resolved.path + resolved.rest;
  }

  bool leads_to_a_root(const fs::path& folder) const {
    return ways_back_.contains(folder) ||
           std::any_of(roots_.begin(), roots_.end(),
                       [&](const fs::path& root) { return is_inside(root, folder); });
  }

  // Searches a folder that is too large to bring for links into the sources.
  void find_ways_back(const fs::path& folder) {
    std::error_code problem;
    fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                           problem);
    for (size_t seen = 0; entry != fs::end(entry) && seen < kMostFilesToSearch;
         entry.increment(problem), ++seen) {
      const fs::path destination = entry->is_symlink(problem) ? destination_of(*entry) : "";
      if (!destination.empty() &&
          std::any_of(roots_.begin(), roots_.end(), [&](const fs::path& root) {
            return is_inside(destination, root) || is_inside(root, destination);
          })) {
        for (fs::path way = entry->path(); way != folder; way = way.parent_path()) {
          ways_back_.insert(way.parent_path());
        }
      }
    }
  }

  std::optional<fs::path> copy_of(const fs::path& destination, bool may_bring) {
    for (const fs::path& root : roots_) {
      if (is_inside(destination, root)) {
        return (kSourceCopy / destination.lexically_relative(root)).lexically_normal();
      }
    }
    const bool is_brought = !leads_to_a_root(destination) &&
                            (brought_.contains(destination) || (may_bring && bring(destination)));
    if (!is_brought) {
      if (destination == "/" || !leads_to_a_root(destination)) {
        return std::nullopt;
      }
      add_links_to_entries(destination);
    }
    return kOutsideCopy + destination.native();
  }

  bool bring(const fs::path& destination) {
    for (const char* folder : {"/dev", "/proc", "/sys", "/run"}) {
      if (is_inside(destination, folder)) {
        return false;
      }
    }
    // A program may need the rest of its installation.
    if (is_system_path(destination.native()) || destination.parent_path() == "/" ||
        is_machine_code(destination)) {
      return false;
    }
    std::vector<SourceFile> files;
    uintmax_t bytes = 0;
    if (!list(destination, files, bytes) || files.empty()) {
      find_ways_back(destination);
      return false;
    }
    add_folder(destination.parent_path());
    parents_.insert(destination.parent_path());
    for (const SourceFile& file : files) {
      brought_.insert(file.path);
      outside_[file.path] = file;
    }
    for (const SourceFile& file : files) {
      if (file.type == fs::file_type::symlink) {
        redirect(outside_[file.path], file.path, true);
      }
    }
    return true;
  }

  // False if there is too much.
  static bool list(const fs::path& path, std::vector<SourceFile>& files, uintmax_t& bytes) {
    std::error_code absent;
    const fs::file_type type = fs::symlink_status(path, absent).type();
    const bool is_plain = type == fs::file_type::regular || type == fs::file_type::directory;
    if (path.filename() == ".git" ||
        !(type == fs::file_type::symlink || (is_plain && access(path.c_str(), R_OK) == 0))) {
      return true;
    }
    files.push_back(
        {path, type, file_version(path), type == fs::file_type::regular ? fs::file_size(path) : 0});
    bytes += files.back().size;
    const std::vector<fs::path> entries =
        type == fs::file_type::directory ? entries_of(path) : std::vector<fs::path>();
    return files.size() <= kMostFilesToBring && bytes <= kMostBytesToBring &&
           std::all_of(entries.begin(), entries.end(),
                       [&](const fs::path& entry) { return list(entry, files, bytes); });
  }

  void add_folder(fs::path folder) {
    for (; folder != "/"; folder = folder.parent_path()) {
      if (!brought_.contains(folder)) {
        outside_[folder] = {folder, fs::file_type::directory, ""};
      }
    }
  }

  // Replaces a folder that is not copied with one of links to its entries. The entry that leads to
  // the sources leads to their copy.
  void add_links_to_entries(const fs::path& folder) {
    if (!linked_.insert(folder).second) {
      return;
    }
    add_folder(folder);
    for (const fs::path& entry : entries_of(folder)) {
      const bool is_root = std::count(roots_.begin(), roots_.end(), entry) != 0;
      if (!is_root && leads_to_a_root(entry)) {
        add_links_to_entries(entry);
      } else if (!outside_.contains(entry)) {
        SourceFile link{entry, fs::file_type::symlink, ""};
        redirect(link, entry, false);
        outside_.try_emplace(entry, link);
      }
    }
  }

  std::vector<fs::path> roots_;
  PathResolver resolver_;
  std::map<std::string, SourceFile> outside_;
  std::set<fs::path> brought_;
  std::set<fs::path> parents_;
  std::set<fs::path> linked_;
  std::set<fs::path> ways_back_;  // folders that hold a link into the sources
};

}  // namespace

void redirect_links(SourceTree& tree, const fs::path& original_root) {
  LinkRedirector redirector(tree.root, original_root);
  for (SourceFile& file : tree.files) {
    if (file.type == fs::file_type::symlink) {
      redirector.redirect(file, tree.root / file.path, true);
    }
  }
  tree.outside = redirector.finish();
}

}  // namespace archmatrix
