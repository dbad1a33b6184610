#include "harness/project/source_tree.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <set>

#include "harness/support/cache.h"
#include "harness/support/error.h"
#include "harness/support/process.h"
#include "reports/report_folder.h"

namespace archmatrix {
namespace {

constexpr size_t kFileLimit = 500'000;
constexpr uintmax_t kByteLimit = uintmax_t{8} << 30;

std::set<fs::path> git_files(const fs::path& root, const Strings& options) {
  Strings arguments{"ls-files", "-z"};
  append(arguments, options);
  std::set<fs::path> files;
  for (std::string name : words(ask_git(root, arguments).value_or(""), {"\0", 1})) {
    if (name.ends_with('/')) {
      name.pop_back();
    }
    files.insert(root / name);
  }
  return files;
}

bool holds_products(const fs::path& folder) {
  return (fs::exists(folder / "CMakeCache.txt") && fs::exists(folder / "CMakeFiles")) ||
         fs::exists(folder / "meson-private") || fs::exists(folder / "CACHEDIR.TAG") ||
         folder == cache_folder();
}

class Lister {
 public:
  Lister(SourceTree& tree, fs::path project, bool without_compiled_files)
      : tree_(tree), project_(std::move(project)), without_compiled_files_(without_compiled_files) {
    if (tree.root != project_) {
      ignored_ =
          git_files(tree.root, {"--others", "--ignored", "--exclude-standard", "--directory"});
    }
    if (without_compiled_files) {
      tracked_ = git_files(tree.root, {"--recurse-submodules"});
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
      const bool is_folder = type == fs::file_type::directory;
      bytes_ += type == fs::file_type::regular ? fs::file_size(entry) : 0;
      tree_.files.push_back(
          {entry.lexically_relative(tree_.root), type, is_folder ? "folder" : file_version(entry)});
      if (tree_.files.size() > kFileLimit || bytes_ > kByteLimit) {
        throw Error("{} holds more than {} files or {} GiB, too much to copy for each target",
                    tree_.root.string(), kFileLimit, kByteLimit >> 30);
      }
      if (is_folder) {
        add_entries_of(entry);
      }
    }
  }

 private:
  bool is_wanted(const fs::path& entry, fs::file_type type) const {
    if (is_inside(project_, entry)) {
      return true;
    }
    if (entry.filename() == ".git" || reports_.contains(entry) ||
        (ignored_.contains(entry) && !is_inside(entry, project_))) {
      return false;
    }
    if (type == fs::file_type::directory) {
      return access(entry.c_str(), R_OK | X_OK) == 0 && !holds_products(entry);
    }
    if (type != fs::file_type::regular) {
      return type == fs::file_type::symlink;
    }
    // make would take the host's objects for the target's.
    const bool is_compiled =
        without_compiled_files_ && !tracked_.contains(entry) &&
        (entry.extension() == ".lo" || entry.extension() == ".la" || is_machine_code(entry));
    return !is_compiled && access(entry.c_str(), R_OK) == 0;
  }

  SourceTree& tree_;
  fs::path project_;
  bool without_compiled_files_;
  std::set<fs::path> ignored_;
  std::set<fs::path> tracked_;
  std::set<fs::path> reports_;
  uintmax_t bytes_ = 0;
};

}  // namespace

Command git_command(const fs::path& folder, const Strings& arguments) {
  Command git{.arguments = {"git", "--no-optional-locks"}, .folder = folder, .with_errors = false};
  append(git.arguments, arguments);
  // Inside a git hook these point at the hook's repository, whatever the folder.
  for (const char* variable : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}) {
    git.environment.erase(variable);
  }
  return git;
}

std::optional<std::string> ask_git(const fs::path& folder, const Strings& arguments) {
  Completion completion = run(git_command(folder, arguments));
  return completion.succeeded() ? std::optional(std::move(completion.output)) : std::nullopt;
}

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

SourceTree list_sources(const fs::path& root, const fs::path& project,
                        bool without_compiled_files) {
  SourceTree tree{root, {}, trim(ask_git(root, {"rev-parse", "--verify", "HEAD"}).value_or(""))};
  Lister(tree, project, without_compiled_files).add_entries_of(root);
  return tree;
}

std::string file_version(const fs::path& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) {
    return "absent";
  }
  if (S_ISDIR(status.st_mode)) {
    return "folder";
  }
  return fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

bool describes_build(const fs::path& file) {
  const std::string name = lower_case(file.filename());
  return name == "cmakelists.txt" || name.starts_with("meson") || name.starts_with("configure") ||
         mentions(name, "makefile") ||
         contains({".cmake", ".mk", ".m4"}, file.extension().native());
}

bool is_machine_code(const fs::path& file) {
  std::string magic(7, '\0');
  const Descriptor opened(open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  return read(opened.get(), magic.data(), magic.size()) > 0 &&
         (magic.starts_with("\177ELF") || magic == "!<arch>");
}

}  // namespace archmatrix
