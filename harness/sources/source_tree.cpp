#include "harness/sources/source_tree.h"

#include <fcntl.h>
#include <fnmatch.h>

#include <set>

#include "harness/matrix/report_folder.h"
#include "harness/sources/source_links.h"
#include "harness/support/cache.h"
#include "harness/support/error.h"
#include "harness/support/pattern.h"
#include "harness/support/process.h"

namespace archmatrix {
namespace {

constexpr size_t kFileLimit = 500'000;
constexpr uintmax_t kByteLimit = uintmax_t{8} << 30;
constexpr uintmax_t kLargeData = 8 << 20;

std::set<fs::path> paths_in(const fs::path& root, const Strings& names) {
  std::set<fs::path> paths;
  for (const std::string& name : names) {
    paths.insert(root / name);
  }
  return paths;
}

std::string opening_of(const fs::path& file, size_t size) {
  std::string bytes(size, '\0');
  const Descriptor opened(open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  bytes.resize(static_cast<size_t>(std::max<ssize_t>(read(opened.get(), bytes.data(), size), 0)));
  return bytes;
}

bool is_build_tree(const fs::path& folder) {
  const bool has_products =
      (fs::exists(folder / "CMakeCache.txt") && fs::exists(folder / "CMakeFiles")) ||
      fs::exists(folder / "meson-private") || fs::exists(folder / "CACHEDIR.TAG");
  return has_products && !fs::exists(folder / "CMakeLists.txt") && git_files(folder, {}).empty();
}

class Lister {
 public:
  Lister(SourceTree& tree, const SourceChoice& choice) : tree_(tree), choice_(choice) {
    if (choice.root != choice.project) {
      ignored_ = paths_in(tree.root, ignored_by_git(tree.root));
    }
    if (choice.without_compiled_files) {
      tracked_ = paths_in(tree.root, git_files(tree.root, {"--recurse-submodules"}));
    }
  }

  void add_entries_of(const fs::path& folder) {
    if (fs::exists(folder / "matrix.json")) {
      const std::vector<fs::path> files = report_files_in(folder);
      reports_.insert(files.begin(), files.end());
    }
    for (const fs::path& entry : entries_of(folder)) {
      const fs::file_type type = fs::symlink_status(entry).type();
      if (!is_wanted(entry, type)) {
        continue;
      }
      tree_.files.push_back({entry.lexically_relative(tree_.root), type, file_version(entry),
                             type == fs::file_type::regular ? fs::file_size(entry) : 0});
      tree_.files.back().is_untracked = !tracked_.empty() && !tracked_.contains(entry);
      bytes_ += tree_.files.back().size;
      if (tree_.files.size() > kFileLimit || bytes_ > kByteLimit) {
        refuse();
      }
      if (type == fs::file_type::directory) {
        add_entries_of(entry);
      }
    }
  }

  // Large files, and all those of a large folder that git ignores.
  void mark_shared_data() {
    if (bytes_ < kLargeData) {
      return;
    }
    const std::set<fs::path> ignored = paths_in(tree_.root, ignored_by_git(tree_.root));
    for (auto file = tree_.files.begin(); file != tree_.files.end(); ++file) {
      auto end = file + 1;
      uintmax_t bytes = file->size;
      const bool is_data =
          file->type == fs::file_type::directory && ignored.contains(tree_.root / file->path);
      for (; is_data && end != tree_.files.end() && is_under(end->path, file->path); ++end) {
        bytes += end->size;
      }
      for (auto part = file; bytes >= kLargeData && part != end; ++part) {
        if (part->type == fs::file_type::regular) {
          part->shared_origin = tree_.root / part->path;
        }
      }
    }
  }

 private:
  bool is_wanted(const fs::path& entry, fs::file_type type) const {
    if (is_inside(choice_.project, entry)) {
      return true;
    }
    if (entry.filename() == ".git" || reports_.contains(entry) || is_excluded(entry) ||
        (ignored_.contains(entry) && !is_inside(entry, choice_.project))) {
      return false;
    }
    if (type == fs::file_type::directory) {
      return access(entry.c_str(), R_OK | X_OK) == 0 && !is_build_tree(entry) &&
             entry != cache_folder();
    }
    if (type != fs::file_type::regular) {
      return type == fs::file_type::symlink;
    }
    return !is_host_product(entry) && access(entry.c_str(), R_OK) == 0;
  }

  // make would use the host's objects and configure results for the target, and CMake's makefiles
  // build in the folder for which they were written.
  bool is_host_product(const fs::path& file) const {
    const std::string name = file.filename();
    return choice_.without_compiled_files && !tracked_.contains(file) &&
           (name.ends_with(".lo") || name.ends_with(".la") || name == "config.cache" ||
            name == "CMakeCache.txt" || is_machine_code(file) ||
            (name == "Makefile" && opening_of(file, 100).starts_with("# CMAKE generated")));
  }

  bool is_excluded(const fs::path& entry) const {
    return std::any_of(choice_.exclude.begin(), choice_.exclude.end(), [&](std::string pattern) {
      pattern.resize(pattern.find_last_not_of('/') + 1);
      const fs::path name =
          mentions(pattern, "/") ? entry.lexically_relative(choice_.project) : entry.filename();
      const fs::path plain = fs::path(pattern).lexically_normal().relative_path();
      return fnmatch(plain.c_str(), name.c_str(), FNM_PATHNAME) == 0;
    });
  }

  [[noreturn]] void refuse() const {
    std::map<fs::path, uintmax_t> weights;
    for (const SourceFile& file : tree_.files) {
      for (fs::path part = file.path; !part.empty(); part = part.parent_path()) {
        weights[part] += bytes_ > kByteLimit ? file.size : 1;
      }
    }
    fs::path heaviest;
    for (const auto& [path, weight] : weights) {
      if (!is_inside(choice_.project, tree_.root / path) &&
          (heaviest.empty() || weight > weights[heaviest])) {
        heaviest = path;
      }
    }
    throw Error(
        "{} holds more than {} files or {} GiB, too much to copy. The largest part is {}; if the "
        "build and the tests do not need it, put exclude = [\"{}\"] in archmatrix.toml",
        tree_.root.string(), kFileLimit, kByteLimit >> 30, heaviest.string(),
        (tree_.root / heaviest).lexically_relative(choice_.project).string());
  }

  SourceTree& tree_;
  const SourceChoice& choice_;
  std::set<fs::path> ignored_;
  std::set<fs::path> tracked_;
  std::set<fs::path> reports_;
  uintmax_t bytes_ = 0;
};

}  // namespace

fs::path enclosing_repository(const fs::path& folder) {
  for (fs::path root = folder; root != root.root_path(); root = root.parent_path()) {
    if (fs::exists(root / ".git")) {
      // A repository of dotfiles does not make the whole home folder a project's sources.
      const bool is_apart =
          root != folder && (root == current_environment()["HOME"] ||
                             ask_git(root, {"check-ignore", "--quiet", "--", folder}));
      return is_apart ? folder : root;
    }
  }
  return folder;
}

SourceTree list_sources(const SourceChoice& choice) {
  SourceTree tree{
      choice.root, {}, trim(ask_git(choice.root, {"rev-parse", "--verify", "HEAD"}).value_or(""))};
  tree.has_true_times = choice.original_root.empty();
  Lister lister(tree, choice);
  lister.add_entries_of(choice.root);
  lister.mark_shared_data();
  redirect_links(tree, choice.original_root);
  return tree;
}

std::string SourceFile::name_in_copy() const {
  const std::string name = path.starts_with('/') ? kOutsideCopy + path : kSourceCopy + ("/" + path);
  return name.ends_with('/') ? name.substr(0, name.size() - 1) : name;
}

bool is_generated_makefile(const fs::path& file) {
  static const Pattern header("^# (CMAKE generated file|.*Generated from .* by configure\\.)");
  return header.found_in(opening_of(file, 300));
}

bool is_source_code(const std::string& name) {
  static const Pattern ending(R"(\.([ch](c|h|pp|xx|\+\+)?|[CSs]|inc|inl|def|tab|tbl|gen|i)$)");
  return ending.found_in(name);
}

bool describes_build(const fs::path& file) {
  const std::string name = lower_case(file.filename());
  return name == "cmakelists.txt" || name.starts_with("meson") || name.starts_with("configure") ||
         mentions(name, "makefile") ||
         contains({".cmake", ".mk", ".m4"}, file.extension().native());
}

bool is_machine_code(const fs::path& file) {
  const std::string magic = opening_of(file, 7);
  return magic.starts_with("\177ELF") || magic == "!<arch>";
}

}  // namespace archmatrix
