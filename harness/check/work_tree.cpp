#include "harness/check/work_tree.h"

#include <set>

#include "harness/support/error.h"

namespace archmatrix {
namespace {

Command git_without_hooks(const fs::path& folder, const Strings& arguments) {
  Command command =
      git_command(folder, {"-c", "core.hooksPath=.git/no-hooks", "-c", "core.autocrlf=false"});
  append(command.arguments, arguments);
  command.with_errors = true;
  return command;
}

fs::path git_path(const fs::path& repository, const std::string& name) {
  return trim(run_git(repository, {"rev-parse", "--path-format=absolute", "--git-path", name},
                      "inspect " + repository.string()));
}

// By name, from the output of `git config -z`.
std::multimap<std::string, std::string> git_settings(const fs::path& folder, const Strings& query) {
  Strings arguments{"config", "-z"};
  append(arguments, query);
  std::multimap<std::string, std::string> settings;
  for (const std::string& entry : words(ask_git(folder, arguments).value_or(""), {"\0", 1})) {
    const size_t end = entry.find('\n');
    settings.emplace(entry.substr(0, end), end == entry.npos ? "true" : entry.substr(end + 1));
  }
  return settings;
}

// Lets the command fetch as the repository would, but into our folder. The settings may hold
// credentials, so they go in no file and no argument. False unless it is a partial clone.
bool borrow_remotes(const fs::path& repository, Command& command) {
  if (git_settings(repository,
                   {"--get-regexp", R"(^remote\..*\.promisor$|^extensions\.partialclone$)"})
          .empty()) {
    return false;
  }
  Environment& variables = command.environment;
  size_t count = std::strtoul(variables["GIT_CONFIG_COUNT"].c_str(), nullptr, 10);
  for (const auto& [name, value] : git_settings(
           repository, {"--local", "--includes", "--get-regexp",
                        R"(^(remote|url|http|credential|protocol)\.|^core\.sshcommand$)"})) {
    const bool is_relative_path = name.ends_with(".url") && value.starts_with('.');
    variables[fmt::format("GIT_CONFIG_KEY_{}", count)] = name;
    variables[fmt::format("GIT_CONFIG_VALUE_{}", count++)] =
        is_relative_path ? (repository / value).string() : value;
  }
  variables["GIT_CONFIG_COUNT"] = std::to_string(count);
  variables["GIT_TERMINAL_PROMPT"] = "0";
  variables.erase("GIT_NO_LAZY_FETCH");
  return true;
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

// Where the repository keeps the submodule that a commit has at this path. Since that commit it may
// have moved or been removed, and its name in .gitmodules finds it then.
std::vector<fs::path> homes_of_submodule(const fs::path& repository, const fs::path& folder,
                                         const std::string& path) {
  constexpr std::string_view kPrefix = "submodule.";
  const Strings query{"--file", ".gitmodules", "--get-regexp", R"(^submodule\..*\.path$)"};
  std::vector<fs::path> homes;
  const auto add_work_tree = [&](const std::string& place) {
    if (fs::exists(repository / place / ".git")) {
      homes.push_back(repository / place);
    }
  };
  add_work_tree(path);
  for (const auto& [key, own_path] : git_settings(folder, query)) {
    if (own_path != path) {
      continue;
    }
    for (const auto& [present_key, present_path] : git_settings(repository, query)) {
      if (present_key == key) {
        add_work_tree(present_path);
      }
    }
    const std::string name = key.substr(kPrefix.size(), key.rfind('.') - kPrefix.size());
    if (const fs::path store = git_path(repository, "modules/" + name); fs::exists(store)) {
      homes.push_back(store);
    }
  }
  return homes;
}

}  // namespace

std::string run_git(const fs::path& folder, const Strings& arguments, std::string_view purpose) {
  return run_checked(git_without_hooks(folder, arguments), purpose);
}

void check_out(const fs::path& repository, const std::string& commit, const fs::path& folder) {
  constexpr size_t kSha1Digits = 40;
  fs::create_directories(folder);
  run_git(folder,
          {"init", "--quiet", "--template=",
           commit.size() == kSha1Digits ? "--object-format=sha1" : "--object-format=sha256"},
          "prepare a checkout");
  write_file(folder / ".git/objects/info/alternates",
             git_path(repository, "objects").string() + "\n");
  fs::remove(folder / ".git/shallow");
  if (const fs::path shallow = git_path(repository, "shallow"); fs::exists(shallow)) {
    write_file(folder / ".git/shallow", read_file(shallow));
  }
  // We hold the only lock that counts; git's own is left over from a run that was killed.
  fs::remove(folder / ".git/index.lock");
  fs::remove(folder / ".git/HEAD.lock");
  ask_git(folder, {"fetch", "--quiet", "--force", "--no-recurse-submodules", repository,
                   "refs/tags/*:refs/tags/*"});
  Command checkout = git_without_hooks(
      folder, {"checkout", "--quiet", "--force", "--no-recurse-submodules", "--detach", commit});
  const bool is_partial = borrow_remotes(repository, checkout);
  // git may leave out a file whose content it lacks, and still exit with 0.
  if (const ProcessResult ran = run(checkout);
      !ran.succeeded() || mentions(ran.output, "error: ")) {
    throw Error(
        "cannot check out {} of {}: {}{}", commit, repository.string(), last_lines(ran.output, 3),
        is_partial ? fmt::format("\nThis partial clone lacks that commit's files. Where its "
                                 "remote can be reached, `git archive {} | wc -c` fetches them.",
                                 commit)
                   : "");
  }
  run_git(folder, {"clean", "-ffdxq"}, "clean a checkout");
  apply_filters(repository, commit, folder);
  check_out_submodules(repository, folder);
}

void check_out_submodules(const fs::path& repository, const fs::path& folder) {
  for (const std::string& entry : git_files(folder, {"--stage"})) {
    if (!entry.starts_with("160000 ")) {
      continue;
    }
    const std::string path = entry.substr(entry.find('\t') + 1);
    const std::string commit = words(entry).at(1);
    // One that the user has not cloned stays empty, as in their own tree.
    const std::vector<fs::path> homes = homes_of_submodule(repository, folder, path);
    const auto home = std::find_if(homes.begin(), homes.end(), [&](const fs::path& one) {
      return ask_git(one, {"cat-file", "-e", commit}).has_value();
    });
    if (home != homes.end()) {
      check_out(*home, commit, folder / path);
    } else if (!homes.empty()) {
      throw Error("the submodule {} lacks the commit {}, which the comparison needs; run `{}`",
                  path, commit,
                  shell_line({"git", "-C", homes.front(), "fetch", "origin", commit}));
    }
  }
}

}  // namespace archmatrix
