#include "harness/check/revision.h"

#include "harness/check/patch.h"
#include "harness/check/work_tree.h"
#include "harness/project/build_system.h"
#include "harness/support/cache.h"
#include "harness/support/error.h"
#include "harness/support/path_resolver.h"

namespace archmatrix {
namespace {

bool is_shallow(const fs::path& repository) {
  return ask_git(repository, {"rev-parse", "--is-shallow-repository"}) == "true\n";
}

std::string how_to_fetch(const fs::path& repository, const std::string& revision) {
  const std::string branch =
      revision.substr(revision.starts_with("origin/") ? revision.find('/') + 1 : 0);
  if (ask_git(repository, {"rev-parse", "--verify", "origin/" + revision})) {
    return fmt::format("; did you mean 'origin/{}'?", revision);
  }
  if (!ask_git(repository, {"remote", "get-url", "origin"})) {
    return "";
  }
  const std::string deepen = is_shallow(repository) ? " --unshallow" : "";
  const bool is_branch = branch.find_first_of("^~@") == branch.npos &&
                         branch.find_first_not_of("0123456789abcdef") != branch.npos;
  return fmt::format(
      "{}; `git fetch{} origin{}` may bring it", deepen.empty() ? "" : ", which is a shallow clone",
      deepen,
      is_branch
          ? " " + shell_quote(branch + ":" + (branch == revision ? "" : "refs/remotes/") + revision)
          : "");
}

}  // namespace

fs::path repository_of(const Project& project) {
  const std::optional<std::string> top = ask_git(project.folder, {"rev-parse", "--show-toplevel"});
  if (!top) {
    throw Error("{} is not in a git work tree that git will read, so it has no base",
                project.folder.string());
  }
  return fs::canonical(top->substr(0, top->size() - 1));
}

std::string resolve_commit(const Project& project, const std::string& revision) {
  const fs::path repository = repository_of(project);
  const std::optional<std::string> commit =
      ask_git(repository, {"rev-parse", "--verify", "--end-of-options", revision + "^{commit}"});
  if (!commit) {
    throw Error("'{}' is not a commit of {}{}", revision, repository.string(),
                how_to_fetch(repository, revision));
  }
  return trim(*commit);
}

std::optional<std::string> merge_base(const Project& project, const std::string& commit) {
  const fs::path repository = repository_of(project);
  Strings query{"merge-base", commit, "HEAD"};
  if (ask_git(repository, {"rev-parse", "--verify", "MERGE_HEAD"})) {
    query.emplace_back("MERGE_HEAD");
  }
  if (const std::optional<std::string> found = ask_git(repository, query)) {
    return trim(*found);
  }
  if (!is_shallow(repository)) {
    return commit;
  }
  // The oldest commits of a shallow clone still name their parents.
  const auto parents_of = [&](const std::string& tip) {
    Strings parents;
    for (const std::string& root :
         lines(ask_git(repository, {"rev-list", "--max-parents=0", tip}).value_or(""))) {
      for (const std::string& line :
           lines(ask_git(repository, {"cat-file", "commit", root}).value_or(""))) {
        append(parents, line.starts_with("parent ") ? Strings{words(line).back()} : Strings{});
      }
    }
    return parents;
  };
  if (contains(parents_of("HEAD"), commit)) {
    return commit;
  }
  const std::string head = trim(ask_git(repository, {"rev-parse", "HEAD"}).value_or(""));
  return contains(parents_of(commit), head) ? std::optional(head) : std::nullopt;
}

std::optional<Changes> changes_since(const std::string& commit, const Project& project) {
  const fs::path repository = repository_of(project);
  const std::optional<std::string> tracked =
      ask_git(repository, {"diff", "--raw", "-z", "--no-renames", "--no-relative",
                           "--ignore-submodules=none", commit, "--"});
  const std::optional<std::string> untracked =
      ask_git(repository, {"ls-files", "-z", "--others", "--exclude-standard"});
  if (!tracked || !untracked) {
    return std::nullopt;
  }
  Changes changes;
  const auto add = [&](fs::path file, Changes::Extent extent) {
    file = (repository / file / "").parent_path();
    // If a whole folder is gone, the watcher recorded look-ups against that folder, not its files.
    while (!fs::exists(file.parent_path())) {
      file = file.parent_path();
    }
    changes.add(file, extent);
    if (!project.sources.root.empty() && is_inside(file, project.sources.root)) {
      changes.add(kSourceCopy / file.lexically_relative(project.sources.root), extent);
    }
  };
  const Strings entries = words(*tracked, {"\0", 1});
  for (size_t at = 0; at + 1 < entries.size(); at += 2) {
    const Strings modes = words(entries[at], ": ");
    const bool keeps_shape = modes.at(0) == modes.at(1) && modes.at(0).starts_with("100");
    add(entries[at + 1], keeps_shape ? Changes::kContent : Changes::kShape);
  }
  for (const std::string& file : words(*untracked, {"\0", 1})) {
    add(file, Changes::kShape);
  }
  if (changes.covers(project.choice.settings_file.native())) {
    return std::nullopt;
  }
  return changes;
}

Checkout::Checkout(const Project& original, const std::string& role)
    : original_(original),
      repository_(repository_of(original)),
      entry_("checkouts/" + original.identity + "-" + role),
      folder_(entry_.folder()) {}

std::optional<Project> Checkout::at(const std::string& commit, const Edit& edit) {
  try {
    check_out(repository_, commit, folder_);
  } catch (const Error&) {
    // The cache's copy may be damaged.
    make_empty_folder(folder_);
    check_out(repository_, commit, folder_);
  }
  if (edit) {
    edit(folder_);
  }
  const Strings ignored = ignored_by_git(repository_);
  const std::vector<SourceFile> data = bring_untrackable_files(ignored);
  std::optional<Project> project = open();
  if (!project) {
    return project;
  }
  project->sources.files.insert(project->sources.files.end(), data.begin(), data.end());
  // Ignored files are linked in after the sources are listed, so that they are not copied again.
  // Only a path in the user's arguments or variables leads to them.
  for (const SourceFile& file : data) {
    link_to_original((original_.sources.root / file.path).lexically_relative(repository_));
  }
  for (const std::string& path : ignored) {
    link_to_original(path);
  }
  return project;
}

std::optional<Project> Checkout::patched(const std::string& commit, const fs::path& patch) {
  return at(commit, [&](const fs::path& folder) {
    apply_patch(patch, repository_, folder, original_.folder.lexically_relative(repository_));
  });
}

bool Checkout::can_add(const fs::path& relative) const {
  return !fs::exists(fs::symlink_status(folder_ / relative)) &&
         PathResolver().resolve(folder_ / relative).links.empty();
}

void Checkout::link_to_original(const fs::path& relative) const {
  if (std::error_code no_folder; can_add(relative)) {
    fs::create_symlink(repository_ / relative, folder_ / relative, no_folder);
  }
}

// Generated scripts, downloaded data and empty folders belong to no commit, and every commit needs
// them.
std::vector<SourceFile> Checkout::bring_untrackable_files(const Strings& ignored) const {
  std::vector<SourceFile> data;
  for (const SourceFile& file : original_.sources.files) {
    const fs::path from = original_.sources.root / file.path;
    const fs::path relative = from.lexically_relative(repository_);
    const auto covers = [&](const std::string& path) { return is_inside(relative, path); };
    if (std::error_code in_the_way; file.type == fs::file_type::directory) {
      if (fs::is_empty(from, in_the_way) && can_add(relative)) {
        fs::create_directories(folder_ / relative, in_the_way);
      }
    } else if (std::any_of(ignored.begin(), ignored.end(), covers) && can_add(relative)) {
      fs::create_directories((folder_ / relative).parent_path());
      if (file.shared_origin.empty()) {
        fs::copy(from, folder_ / relative, fs::copy_options::copy_symlinks);
      } else {
        data.push_back(file);
      }
    }
  }
  return data;
}

std::optional<Project> Checkout::open() const {
  const auto moved = [&](const fs::path& path) {
    return (folder_ / path.lexically_relative(repository_)).lexically_normal();
  };
  ProjectChoice choice = original_.choice;
  choice.stand_in = {repository_, folder_};
  std::transform(choice.paths.begin(), choice.paths.end(), choice.paths.begin(), moved);
  std::erase_if(choice.paths, [](const fs::path& path) { return !fs::exists(path); });
  if (is_inside(choice.settings_file, repository_) && fs::exists(moved(choice.settings_file))) {
    choice.settings_file = moved(choice.settings_file);
  }
  if (choice.paths.empty()) {
    return std::nullopt;
  }
  try {
    Project project = open_project(choice);
    project.identity = original_.identity;
    return project;
  } catch (const NotAProject&) {
    return std::nullopt;
  }
}

}  // namespace archmatrix
