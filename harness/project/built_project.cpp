#include "harness/project/built_project.h"

#include "harness/project/mirror.h"
#include "harness/support/cache.h"
#include "harness/support/error.h"

namespace archmatrix {
namespace {

Workspace workspace_for(const Project& project, const Toolchain& toolchain, int cores,
                        const BuildScope& scope) {
  // Runs that alternate between two sets of options each keep their tree.
  const std::string variant =
      digest({digest(project.build_arguments()), digest(toolchain.target.flags),
              digest(toolchain.target.trial_flags), digest(toolchain.target.trial_link_flags),
              std::to_string(toolchain.target.traits.page_size)})
          .substr(0, 6);
  const fs::path folder =
      cache_folder() / "work" / project.identity / (toolchain.target.name + "-" + variant);
  fs::path source = folder / "source";
  if (project.loose_files.empty() && project.folder != project.sources.root) {
    source /= project.folder.lexically_relative(project.sources.root);
  }
  const fs::path build = project.build_system->builds_in_source ? source : folder / "build";
  return {project, toolchain, folder, source, build, cores, scope};
}

// What a build system would remember from its first run, and not notice changing.
std::string fingerprint(const Workspace& workspace) {
  const Settings& settings = workspace.project.settings;
  Strings parts{workspace.toolchain.folder, workspace.project.build_system->name, workspace.source,
                settings.build_command};
  Environment environment = workspace.environment();
  for (const char* name : {"CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CMAKE_BUILD_TYPE",
                           "CMAKE_PREFIX_PATH", "PKG_CONFIG_PATH"}) {
    parts.push_back(environment[name]);
  }
  for (const auto& [name, value] : settings.environment) {
    append(parts, {name, value});
  }
  return digest(parts);
}

fs::path product_list(const Workspace& workspace) {
  return workspace.folder / "build.manifest";
}

void note_products(const Workspace& workspace) {
  std::string manifest;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(workspace.build)) {
    manifest += entry.path().native() + '\0' + file_version(entry.path()) + '\0';
  }
  write_file(product_list(workspace), manifest);
}

// Removes what the last run's tests made or altered in the build folder, so that no test passes on
// its own leftovers. True if the build must make some of it again.
bool undo_tests(const Workspace& workspace) {
  const Strings entries = fields(read_file_or_empty(product_list(workspace)), {"\0", 1});
  // Without the list, the last build was cut short, and no test has run since.
  if (!fs::remove(product_list(workspace))) {
    return false;
  }
  std::map<fs::path, std::string> missing;
  for (size_t at = 0; at + 1 < entries.size(); at += 2) {
    missing[entries[at]] = entries[at + 1];
  }
  std::vector<fs::path> strays;
  for (auto entry = fs::recursive_directory_iterator(workspace.build); entry != fs::end(entry);
       ++entry) {
    const auto product = missing.find(entry->path());
    if (product != missing.end() && product->second == file_version(entry->path())) {
      missing.erase(product);
    } else {
      strays.push_back(entry->path());
      entry.disable_recursion_pending();
    }
  }
  std::for_each(strays.begin(), strays.end(), remove_tree);
  return !missing.empty();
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
      entry_(workspace_.folder.lexically_relative(cache_folder())) {
  const fs::path stamp = workspace_.folder / "fingerprint";
  const std::string wanted = fingerprint(workspace_);
  Mirror mirror(project.sources, mirror_root());
  // Hand-written makefiles miss dependencies, so those builds start afresh; ccache makes it cheap.
  if (read_file_or_empty(stamp) != wanted || !workspace_.is_configured() ||
      !fs::exists(workspace_.build) ||
      (project.build_system->builds_in_source && mirror.is_behind())) {
    make_empty_folder(workspace_.folder);
    write_file(stamp, wanted);
  }
  const Mirror::Changes changes = mirror.update();
  fs::create_directories(workspace_.build);
  const bool is_apart = !project.build_system->builds_in_source;
  const bool lost_products = is_apart && undo_tests(workspace_);
  workspace_.has_new_build_files =
      std::any_of(changes.rewritten.begin(), changes.rewritten.end(), describes_build);
  workspace_.is_reshaped = changes.reshaped || lost_products || workspace_.has_new_build_files;
  build_ = project.build_system->build(workspace_);
  mirror.settle();
  if (is_apart) {
    note_products(workspace_);
  }
  make_names_unique(build_.tests);
}

std::string BuiltProject::with_user_paths(const std::string& text) const {
  const fs::path& root = workspace_.project.sources.root;
  if (root.empty()) {
    return text;
  }
  return replace_all(replace_all(text, mirror_root(), root), "../source/", root / "");
}

}  // namespace archmatrix
