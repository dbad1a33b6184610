#include "harness/run/target_code.h"

#include <fnmatch.h>

#include "harness/support/places.h"

namespace archmatrix {
namespace {

using Time = std::chrono::nanoseconds;

struct Code {
  bool is_targets;
  fs::path file;
  Time start;
};

Time time_from(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + Time(time.tv_nsec);
}

std::vector<Code> code_in(const Journal& journal) {
  std::vector<Code> code;
  for (const char* kind : {"start", "library"}) {
    for (Strings record : journal.records(kind, 2)) {
      record.resize(5);
      code.push_back({record[1] == "target", record[2],
                      time_from({std::atol(record[3].c_str()), std::atol(record[4].c_str())})});
    }
  }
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
bool is_projects(const fs::path& program, const BuiltProject& built) {
  const Workspace& workspace = built.workspace();
  if (is_inside(program, workspace.folder)) {
    return true;
  }
  if (is_system_path(program.native()) || is_inside(program, cache_folder()) ||
      is_inside(program, home_folder()) || program == fs::read_symlink("/proc/self/exe") ||
      contains(words(current_environment()["PATH"], ":"), program.parent_path().native())) {
    return false;
  }
  std::error_code gone;
  return (!workspace.project.sources.root.empty() &&
          is_inside(program, workspace.project.sources.root)) ||
         fs::last_write_time(program, gone).time_since_epoch().count() >=
             built.record().configuration.start ||
         gone;
}

bool is_declared_tool(const fs::path& program, const Settings& settings) {
  return std::any_of(settings.host_tools.begin(), settings.host_tools.end(),
                     [&](const std::string& pattern) {
                       return fnmatch(("*/" + pattern).c_str(), program.c_str(), 0) == 0;
                     });
}

// A `make check` often builds as it goes, with tools that it has made for the host on purpose.
bool wrote_source_code(const Workspace& workspace, Time from, Time until) {
  // A file's time lags behind the clock.
  constexpr std::chrono::milliseconds kTick(10);
  Snapshot files;
  for (const char* folder : {kSourceCopy, kBuildFolder}) {
    add_to_snapshot(workspace.folder, folder, files);
  }
  return std::any_of(files.begin(), files.end(), [&](const auto& file) {
    struct stat status {};
    return is_source_code(file.first) &&
           lstat((workspace.folder / file.first).c_str(), &status) == 0 &&
           time_from(status.st_mtim) >= from - kTick && time_from(status.st_mtim) <= until;
  });
}

}  // namespace

bool ran_target_code(const Journal& journal, const Target& target) {
  const std::vector<Code> code = code_in(journal);
  return !target.has_own_code() ||
         std::any_of(code.begin(), code.end(), [](const Code& one) { return one.is_targets; });
}

std::optional<fs::path> foreign_program(const Journal& journal, const BuiltProject& built) {
  const Workspace& workspace = built.workspace();
  if (!workspace.toolchain.target.has_own_code()) {
    return std::nullopt;
  }
  std::vector<Code> code = code_in(journal);
  std::map<fs::path, bool> is_suspect;
  std::erase_if(code, [&](const Code& one) {
    const auto [known, is_new] = is_suspect.try_emplace(one.file);
    if (is_new && !one.is_targets) {
      known->second = is_projects(one.file, built) &&
                      !is_declared_tool(one.file, workspace.project.settings) &&
                      !is_copy_of_system_tool(one.file);
    }
    return !one.is_targets && !known->second;
  });
  std::set<fs::path> generators;
  for (auto one = code.begin(); one != code.end(); ++one) {
    if (one->is_targets || generators.contains(one->file)) {
      continue;
    }
    const auto next =
        std::find_if(one, code.end(), [&](const Code& other) { return other.file != one->file; });
    const bool target_follows =
        std::any_of(one, code.end(), [](const Code& other) { return other.is_targets; });
    if (!target_follows || !wrote_source_code(workspace, one->start, next->start)) {
      return one->file;
    }
    generators.insert(one->file);
  }
  return std::nullopt;
}

}  // namespace archmatrix
