#include "harness/judge/target_code.h"

#include <fnmatch.h>

#include "harness/support/places.h"

namespace archmatrix {
namespace {

using Time = std::chrono::nanoseconds;

Time time_from(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + Time(time.tv_nsec);
}

std::vector<StartedCode> code_in(const Journal& journal) {
  std::vector<StartedCode> code = journal.starts;
  code.insert(code.end(), journal.libraries.begin(), journal.libraries.end());
  return code;
}

bool is_copy_of_system_tool(const fs::path& program) {
  std::error_code problem;
  const uintmax_t size = fs::file_size(program, problem);
  const std::vector<fs::path> tools = problem ? std::vector<fs::path>() : entries_of("/usr/bin");
  return std::any_of(tools.begin(), tools.end(), [&](const fs::path& tool) {
    return fs::file_size(tool, problem) == size && file_digest(tool) == file_digest(program);
  });
}

// It is among the sources, or was made since the project was configured.
bool is_projects(const fs::path& program, const CodeOrigins& origins) {
  if (is_inside(program, origins.workspace)) {
    return true;
  }
  if (is_system_path(program.native()) || is_inside(program, cache_folder()) ||
      is_inside(program, home_folder()) || program == fs::read_symlink("/proc/self/exe") ||
      contains(words(current_environment()["PATH"], ":"), program.parent_path().native())) {
    return false;
  }
  std::error_code gone;
  return (!origins.sources.empty() && is_inside(program, origins.sources)) ||
         fs::last_write_time(program, gone).time_since_epoch().count() >=
             origins.configuration_time ||
         gone;
}

bool is_declared_tool(const fs::path& program, const CodeOrigins& origins) {
  return std::any_of(origins.host_tools.begin(), origins.host_tools.end(),
                     [&](const std::string& pattern) {
                       return fnmatch(("*/" + pattern).c_str(), program.c_str(), 0) == 0;
                     });
}

// A `make check` often builds as it goes, with tools that it has made for the host on purpose.
bool wrote_source_code(const fs::path& workspace, Time from, Time until) {
  // A file's time lags behind the clock.
  constexpr std::chrono::milliseconds kTick(10);
  Snapshot files;
  for (const char* folder : {kSourceCopy, kBuildFolder}) {
    add_to_snapshot(workspace, folder, files);
  }
  return std::any_of(files.begin(), files.end(), [&](const auto& file) {
    struct stat status {};
    return is_source_code(file.first) && lstat((workspace / file.first).c_str(), &status) == 0 &&
           time_from(status.st_mtim) >= from - kTick && time_from(status.st_mtim) <= until;
  });
}

}  // namespace

CodeOrigins origins_of(const BuiltProject& built) {
  const Workspace& workspace = built.workspace();
  return {workspace.toolchain.target.compiler.has_own_code(), workspace.folder,
          workspace.project.sources.root, built.record().configuration.start,
          workspace.project.settings.host_tools};
}

bool ran_target_code(const Journal& journal, const CodeOrigins& origins) {
  const std::vector<StartedCode> code = code_in(journal);
  return !origins.target_has_own_code ||
         std::any_of(code.begin(), code.end(),
                     [](const StartedCode& one) { return one.is_targets; });
}

std::optional<fs::path> foreign_program(const Journal& journal, const CodeOrigins& origins) {
  if (!origins.target_has_own_code) {
    return std::nullopt;
  }
  std::vector<StartedCode> code = code_in(journal);
  std::map<fs::path, bool> is_suspect;
  std::erase_if(code, [&](const StartedCode& one) {
    const auto [known, is_new] = is_suspect.try_emplace(one.file);
    if (is_new && !one.is_targets) {
      known->second = is_projects(one.file, origins) && !is_declared_tool(one.file, origins) &&
                      !is_copy_of_system_tool(one.file);
    }
    return !one.is_targets && !known->second;
  });
  std::set<fs::path> generators;
  for (auto one = code.begin(); one != code.end(); ++one) {
    if (one->is_targets || generators.contains(one->file)) {
      continue;
    }
    const auto next = std::find_if(
        one, code.end(), [&](const StartedCode& other) { return other.file != one->file; });
    const bool target_follows =
        std::any_of(one, code.end(), [](const StartedCode& other) { return other.is_targets; });
    if (!target_follows || !wrote_source_code(origins.workspace, one->time, next->time)) {
      return one->file;
    }
    generators.insert(one->file);
  }
  return std::nullopt;
}

}  // namespace archmatrix
