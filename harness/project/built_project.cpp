#include "harness/project/built_project.h"

#include <fmt/chrono.h>

#include "harness/support/error.h"

namespace archmatrix {
namespace {

Workspace workspace_for(const Project& project, const Toolchain& toolchain, int cores,
                        const BuildScope& scope) {
  // Runs that alternate between two sets of options each keep their tree.
  const Target& target = toolchain.target;
  const std::string variant =
      digest({digest(project.build_arguments()), target.compiler.cc,
              target.compiler.toolchain().name, digest(target.compiler.flags),
              digest(target.compiler.trial_flags), digest(target.compiler.trial_link_flags),
              std::to_string(target.traits.page_size)})
          .substr(0, 6);
  const fs::path folder =
      cache_folder() / "work" / project.identity / (target.name + "-" + variant);
  fs::path source = folder / kSourceCopy;
  if (project.loose_files.empty() && project.folder != project.sources.root) {
    source /= project.folder.lexically_relative(project.sources.root);
  }
  const fs::path build = project.build_system->builds_in_source ? source : folder / kBuildFolder;
  return {project, toolchain, folder, source, build, cores, scope};
}

// The watcher cannot see a build read the clock. So a configuration is kept for one day at most,
// and for one run if it asks for the time of day.
std::string clock_reading(const Project& project) {
  static const auto start = std::chrono::system_clock::now();
  const std::time_t now = std::time(nullptr);
  return project.asks_for_time_of_day
             ? std::to_string(start.time_since_epoch().count())
             : fmt::format("{:%F} {:%F}", fmt::localtime(now), fmt::gmtime(now));
}

// Identifies the inputs of a build that the watcher cannot see, such as the environment.
std::string circumstances_of(const Workspace& workspace) {
  const Project& project = workspace.project;
  Strings parts{workspace.toolchain.folder,
                project.build_system->name,
                workspace.source,
                project.settings.build_command,
                digest(project.build_arguments()),
                project.asks_for_file_times ? "times" : "",
                digest_of(significant_environment(workspace.environment())),
                inherited_state(),
                clock_reading(project)};
  parts.insert(parts.end(), project.loose_files.begin(), project.loose_files.end());
  return digest(parts);
}

// With --clean, a workspace is emptied when this process first uses it.
bool must_empty(const Workspace& workspace) {
  static std::mutex mutex;
  static std::set<fs::path> used;
  const std::lock_guard lock(mutex);
  return (used.insert(workspace.folder).second && workspace.project.choice.is_clean) ||
         !fs::exists(workspace.folder / WorkspaceRecord::kFileName);
}

WorkspaceRecord* open_record(const Workspace& workspace) {
  if (must_empty(workspace)) {
    make_empty_folder(workspace.folder);
  }
  return new WorkspaceRecord(workspace.folder);
}

void save_record(WorkspaceRecord* record) {
  try {
    std::unique_ptr<WorkspaceRecord>(record)->save();
  } catch (const std::exception&) {
    // The disk is full or the cache has gone. The old record will not match the tree.
  }
}

void make_names_unique(std::vector<TestCase>& tests) {
  std::map<std::string, int> uses;
  for (TestCase& test : tests) {
    if (const int use = ++uses[test.name]; use > 1) {
      test.name += fmt::format(" #{}", use);
    }
  }
}

}  // namespace

BuiltProject::BuiltProject(const Project& project, const Toolchain& toolchain, int cores,
                           const BuildScope& scope)
    : workspace_(workspace_for(project, toolchain, cores, scope)),
      entry_(workspace_.folder.lexically_relative(cache_folder())),
      record_(open_record(workspace_), save_record),
      tree_(project.sources, workspace_.folder, "data/" + project.identity, *record_),
      steps_(tree_, *record_, circumstances_of(workspace_),
             scope.is_whole() ? kWholeBuild : digest({digest(scope.programs), "part"})) {
  workspace_.steps = &steps_;
  steps_.prepare();
  build_ = configure_and_build();
  // The watcher may have caused this failure, by making a system call fail with EINTR.
  if (build_.failure && steps_.was_disturbed() && !shows_compile_error(build_.failure->log)) {
    steps_.stop_watching();
    build_ = configure_and_build();
  }
  make_names_unique(build_.tests);
}

Build BuiltProject::configure_and_build() {
  const BuildSystem& system = *workspace_.project.build_system;
  while (true) {
    if (!steps_.is_configured()) {
      fs::create_directories(workspace_.build);
      if (std::optional<BuildFailure> failure = system.configure(workspace_)) {
        return {.tests = {}, .failure = std::move(failure)};
      }
      steps_.end_configuration();
    }
    if (workspace_.scope.configures_only) {
      return {};
    }
    try {
      Build build = system.build(workspace_);
      if (steps_.finish()) {
        return build;
      }
    } catch (const BuildMustRestart&) {
      // The tree has been put back.
    }
  }
}

}  // namespace archmatrix
