#include "harness/check/revision.h"

#include "harness/project/build_system.h"
#include "harness/support/cache.h"
#include "harness/support/error.h"
#include "harness/support/path_resolver.h"

namespace archmatrix {
namespace {

std::string git(const fs::path& folder, const Strings& arguments, std::string_view purpose) {
  Command command =
      git_command(folder, {"-c", "core.hooksPath=.git/no-hooks", "-c", "core.autocrlf=false"});
  append(command.arguments, arguments);
  command.with_errors = true;
  return run_checked(command, purpose);
}

fs::path git_path(const fs::path& repository, const std::string& name) {
  return trim(git(repository, {"rev-parse", "--path-format=absolute", "--git-path", name},
                  "inspect " + repository.string()));
}

// A filter may be set up in the user's repository alone, and keep its keys there.
void apply_filters(const fs::path& repository, const std::string& commit, const fs::path& folder) {
  const Strings filtered = git_files(folder, {"--", ".", ":(exclude,attr:!filter)"});
  if (filtered.empty()) {
    return;
  }
  const Strings listed = words(
      ask_git(repository, {"diff-index", "-z", "--name-only", commit}).value_or(""), {"\0", 1});
  const std::set<std::string> changed(listed.begin(), listed.end());
  for (const std::string& file : filtered) {
    if (!fs::is_regular_file(fs::symlink_status(folder / file))) {
      continue;
    }
    if (!changed.contains(file) && fs::exists(repository / file)) {
      fs::copy_file(repository / file, folder / file, fs::copy_options::overwrite_existing);
    } else if (const std::optional<std::string> content = ask_git(
                   repository, {"cat-file", "--filters", fmt::format("{}:{}", commit, file)})) {
      const fs::perms mode = fs::status(folder / file).permissions();
      write_file(folder / file, *content);
      fs::permissions(folder / file, mode);
    }
  }
}

// The checkout borrows the repository's objects, and never writes to it.
void check_out(const fs::path& repository, const std::string& commit, const fs::path& folder) {
  fs::create_directories(folder);
  git(folder, {"init", "--quiet", "--template="}, "prepare a checkout");
  write_file(folder / ".git/objects/info/alternates",
             git_path(repository, "objects").string() + "\n");
  if (const fs::path shallow = git_path(repository, "shallow"); fs::exists(shallow)) {
    write_file(folder / ".git/shallow", read_file(shallow));
  }
  // We hold the only lock that counts; git's own is left over from a run that was killed.
  fs::remove(folder / ".git/index.lock");
  fs::remove(folder / ".git/HEAD.lock");
  ask_git(folder, {"fetch", "--quiet", "--force", "--no-recurse-submodules", repository,
                   "refs/tags/*:refs/tags/*"});
  git(folder, {"checkout", "--quiet", "--force", "--no-recurse-submodules", "--detach", commit},
      fmt::format("check out {} of {}", commit, repository.string()));
  git(folder, {"clean", "-ffdxq"}, "clean a checkout");
  apply_filters(repository, commit, folder);
  for (const std::string& entry :
       words(git(folder, {"ls-files", "--stage", "-z"}, "list a checkout"), {"\0", 1})) {
    if (!entry.starts_with("160000 ")) {
      continue;
    }
    const std::string path = entry.substr(entry.find('\t') + 1);
    // A submodule that the change removes is still in the repository's own store.
    const fs::path source = fs::exists(repository / path / ".git")
                                ? repository / path
                                : git_path(repository, "modules/" + path);
    if (fs::exists(source)) {
      check_out(source, words(entry).at(1), folder / path);
    }
  }
}

void apply(const fs::path& patch, const fs::path& folder, const fs::path& subfolder) {
  // Mail and Windows editors change a patch's line endings, and its files may have either kind.
  const std::string text = read_file(patch);
  const bool has_crlf_headers =
      Pattern("^(\\+\\+\\+ |@@ .* @@).*\r$").found_in(text) && Pattern("^--- .*\r$").found_in(text);
  const fs::path clean = folder / ".git/change.patch";
  write_file(clean, (has_crlf_headers ? replace_all(text, "\r\n", "\n") : text)
                        .substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  Strings arguments{"apply", "--whitespace=nowarn", clean};
  // `git diff --relative` and plain diff name files from the folder that they were run in.
  const Strings from_subfolder{"apply", "--check", "--directory=" + subfolder.string(), clean};
  if (subfolder != "." && !ask_git(folder, {"apply", "--check", clean}) &&
      ask_git(folder, from_subfolder)) {
    arguments.push_back(from_subfolder[2]);
  }
  git(folder, arguments, fmt::format("apply {} to the base", patch.string()));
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
    throw Error("'{}' is not a commit of {}; a shallow clone may need `git fetch`", revision,
                repository.string());
  }
  return trim(*commit);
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

std::optional<Project> Checkout::at(const std::string& commit, const fs::path& patch) {
  try {
    check_out(repository_, commit, folder_);
  } catch (const Error&) {
    // The cache's copy may be damaged.
    make_empty_folder(folder_);
    check_out(repository_, commit, folder_);
  }
  if (!patch.empty()) {
    apply(patch, folder_, original_.folder.lexically_relative(repository_));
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
