#include "harness/exchange/written_files.h"

#include <fmt/core.h>

namespace archmatrix {
namespace {

// The shell's own ${file} is no placeholder.
std::string fill_in(const std::string& script, const std::string& name, const std::string& value) {
  const std::string placeholder = "{" + name + "}";
  const std::string quoted = shell_quote(value);
  std::string filled = script;
  for (size_t at = filled.find(placeholder); at != std::string::npos;
       at = filled.find(placeholder, at)) {
    if (at > 0 && filled[at - 1] == '$') {
      at += placeholder.size();
    } else {
      filled.replace(at, placeholder.size(), quoted);
      at += quoted.size();
    }
  }
  return filled;
}

// A shell prefers its built-in commands to anything on the path.
std::string aliases_for(const std::vector<fs::path>& programs) {
  std::string aliases;
  for (const fs::path& program : programs) {
    if (contains({"read", "test", "hash", "export"}, program.filename().native())) {
      aliases +=
          shell_line({"alias", program.filename().native() + "=" + shell_quote(program)}) + "\n";
    }
  }
  return aliases;
}

}  // namespace

WrittenFiles::WrittenFiles(fs::path folder, std::string writer)
    : folder_(std::move(folder)), writer_(std::move(writer)) {
  fs::create_directories(shared_folder());
  fs::create_directories(working_folder());
}

WrittenFiles WrittenFiles::copy_to(const fs::path& folder) const {
  fs::copy(folder_, folder, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  return {folder, writer_};
}

std::vector<fs::path> WrittenFiles::files() const {
  std::vector<fs::path> found;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder_)) {
    if (!entry.is_symlink() && entry.is_regular_file()) {
      found.push_back(entry.path());
    }
  }
  return found;
}

bool WrittenFiles::is_empty() const {
  const std::vector<fs::path> all = files();
  return std::all_of(all.begin(), all.end(),
                     [](const fs::path& file) { return fs::file_size(file) == 0; });
}

void WrittenFiles::scramble() const {
  for (const fs::path& file : files()) {
    std::string content = read_file(file) + '\0';
    for (char& byte : content) {
      byte = static_cast<char>(~byte);
    }
    write_file(file, content);
  }
}

std::vector<WrittenFiles::Link> WrittenFiles::link_project(const BuiltProject& built) const {
  const Workspace& workspace = built.workspace();
  std::vector<fs::path> entries =
      workspace.project.loose_files.empty() ? entries_of(workspace.build) : built_programs(built);
  for (const fs::path& source : entries_of(workspace.source)) {
    entries.push_back(source);
  }
  std::vector<Link> links;
  for (const fs::path& entry : entries) {
    const fs::path link = working_folder() / entry.filename();
    if (!fs::exists(fs::symlink_status(link))) {
      fs::create_symlink(entry, link);
      links.push_back({link, entry, file_version(entry)});
    }
  }
  return links;
}

CommandResult WrittenFiles::run(Session& session, const BuiltProject& built,
                                const std::string& script, std::optional<Seconds> timeout) const {
  const std::vector<fs::path> programs = built_programs(built);
  Strings path;
  for (const fs::path& program : programs) {
    add_once(path, program.parent_path());
  }
  path.push_back(built.workspace().environment()["PATH"]);
  const fs::path file = shared_folder() / "data";
  const std::string filled = fill_in(fill_in(script, "file", file), "dir", shared_folder());
  // Like one test on two targets, two commands may want the same port or segment.
  const bool parallel = built.workspace().project.settings.parallel;
  const SingleCommand command{.arguments = {"/bin/sh", "-ec", aliases_for(programs) + filled},
                              .folder = working_folder(),
                              .variables = {{"PATH", join(path, ":")},
                                            {"ARCHMATRIX_FILE", file},
                                            {"ARCHMATRIX_DIR", shared_folder()},
                                            {"ARCHMATRIX_WRITER", writer_}},
                              .timeout = timeout,
                              .demand = {.locks = parallel ? Strings{} : Strings{"exchange"}}};

  const std::vector<Link> links = link_project(built);
  CommandResult ran = run_single_command(session, built, command);
  for (const Link& link : links) {
    if (!fs::is_symlink(link.path) || fs::read_symlink(link.path) != link.original) {
      continue;
    }
    fs::remove(link.path);
    // The command wrote through the link, to a file of the same name in the project's copy.
    if (fs::is_regular_file(link.original) && file_version(link.original) != link.version) {
      fs::copy_file(link.original, link.path);
    }
  }
  return ran;
}

}  // namespace archmatrix
