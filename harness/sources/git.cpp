#include "harness/sources/git.h"

namespace archmatrix {

Command git_command(const fs::path& folder, const Strings& arguments) {
  Command git{.arguments = {"git", "--no-optional-locks"}, .folder = folder, .with_errors = false};
  append(git.arguments, arguments);
  // Inside a git hook these point at the hook's repository, whatever the folder.
  for (const char* variable : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}) {
    git.environment.erase(variable);
  }
  // In a partial clone, git would otherwise download what it lacks into the user's repository.
  git.environment["GIT_NO_LAZY_FETCH"] = "1";
  return git;
}

std::optional<std::string> ask_git(const fs::path& folder, const Strings& arguments) {
  ProcessResult ran = run(git_command(folder, arguments));
  return ran.succeeded() ? std::optional(std::move(ran.output)) : std::nullopt;
}

Strings git_files(const fs::path& folder, const Strings& options) {
  Strings arguments{"ls-files", "-z"};
  append(arguments, options);
  Strings files = words(ask_git(folder, arguments).value_or(""), {"\0", 1});
  for (std::string& name : files) {
    name.resize(name.find_last_not_of('/') + 1);
  }
  return files;
}

Strings ignored_by_git(const fs::path& folder) {
  return git_files(folder, {"--others", "--ignored", "--exclude-standard", "--directory"});
}

}  // namespace archmatrix
