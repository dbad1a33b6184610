#include "harness/build_systems/cmake_options.h"

#include "harness/project/built_project.h"

namespace archmatrix {
namespace {

struct CMakeEntry {
  std::string type;
  std::string value;
  bool is_from_command_line = false;  // and not since declared by the project
  bool is_advanced = false;
};
using CMakeCache = std::map<std::string, CMakeEntry>;

CMakeCache read_cmake_cache(const fs::path& build_folder) {
  static const Pattern entry(R"re(^"?([^#/"][^"=]*)"?:([A-Z]+)=('(.*)'|.*)$)re");
  CMakeCache cache;
  std::string help;
  for (const std::string& line : lines(read_file_or_empty(build_folder / "CMakeCache.txt"))) {
    if (const std::optional<Strings> match = entry.match(line)) {
      const std::string& name = (*match)[1];
      if (name.ends_with("-ADVANCED") && cache.contains(name.substr(0, name.rfind('-')))) {
        cache[name.substr(0, name.rfind('-'))].is_advanced = true;
      }
      cache[name] = {(*match)[2], (*match)[(*match)[4].empty() ? 3 : 4],
                     help.starts_with("//No help, variable specified on the command line")};
    }
    help = line;
  }
  return cache;
}

// Whether the entry is about the project, and not about this machine or that build folder.
bool can_carry_over(const std::string& name, const CMakeEntry& entry, const std::string& folder) {
  static const Pattern of_the_host(
      "^CMAKE_(MAKE_PROGRAM|CONFIGURATION_TYPES|[A-Z]+_COMPILER(_LAUNCHER)?)$|^archmatrix_DIR$");
  if (contains({"INTERNAL", "STATIC"}, entry.type) || of_the_host.found_in(name) ||
      mentions(entry.value + "/", folder + "/") || entry.value.ends_with("-NOTFOUND")) {
    return false;
  }
  // Our toolchain file adds -O0 to CMake's own value.
  if (name.ends_with("_FLAGS_DEBUG") && entry.value == "-g") {
    return false;
  }
  static const Pattern host_library("^(/usr(/local)?)?/(lib(32|64)?|include)(/|$)");
  const bool is_path = entry.type.ends_with("PATH") && !entry.is_from_command_line;
  return !(is_path && ((entry.is_advanced && name.starts_with("CMAKE_")) ||
                       host_library.found_in(entry.value)));
}

CMakeCache configure_on_host(const ProjectChoice& choice) {
  const Project project = open_project(choice);
  const Toolchain toolchain =
      prepare_toolchain(project.settings.table.named("host"), project.needs);
  // A configuration that fails still leaves the cache entries that it had reached.
  const BuiltProject built(project, toolchain, 1, {.configures_only = true});
  return read_cmake_cache(built.workspace().build);
}

}  // namespace

ProjectChoice with_options_of(const fs::path& build_folder, ProjectChoice choice) {
  CMakeCache theirs = read_cmake_cache(build_folder);
  if (theirs.empty()) {
    throw Error("{} is not a build folder of CMake's", build_folder.string());
  }
  if (open_project(choice).build_system != &kCMake) {
    return choice;
  }
  Strings tools;
  for (const std::string name : {"CMAKE_C_COMPILER", "CMAKE_CXX_COMPILER"}) {
    if (theirs.contains(name)) {
      tools.push_back(fmt::format("-D{}={}", name, theirs[name].value));
    }
  }
  // Our toolchain file includes theirs, which would otherwise take its place.
  if (const auto file = theirs.extract("CMAKE_TOOLCHAIN_FILE")) {
    tools.push_back("-DARCHMATRIX_USER_TOOLCHAIN_FILE=" + file.mapped().value);
  }
  const std::string folder = theirs["CMAKE_CACHEFILE_DIR"].value;
  std::erase_if(theirs, [&](const auto& entry) {
    return !can_carry_over(entry.first, entry.second, folder);
  });
  const std::string root = open_project(choice).sources.root;
  const Strings own_arguments = choice.build_arguments;
  const CacheLease lease;
  // An option may only be declared once another is on, so this takes a few rounds.
  Strings options = tools;
  CMakeCache ours;
  for (bool is_first = true; true; is_first = false) {
    const size_t count = options.size();
    std::erase_if(theirs, [&](const auto& item) {
      const auto& [name, entry] = item;
      const auto fresh = ours.find(name);
      // A default that differs only by naming our compiler wrapper, or our copy of the sources, was
      // not chosen.
      const bool differs =
          fresh != ours.end() && fresh->second.value != entry.value &&
          !(is_system_path(entry.value) && is_inside(fresh->second.value, cache_folder())) &&
          !(entry.value.starts_with(root) &&
            fresh->second.value.ends_with(kSourceCopy + entry.value.substr(root.size())));
      if (entry.is_from_command_line || differs) {
        options.push_back(entry.type == "UNINITIALIZED"
                              ? fmt::format("-D{}={}", name, entry.value)
                              : fmt::format("-D{}:{}={}", name, entry.type, entry.value));
      }
      return entry.is_from_command_line || differs;
    });
    choice.build_arguments = options;
    append(choice.build_arguments, own_arguments);
    if (!is_first && options.size() == count) {
      return choice;
    }
    ours = configure_on_host(choice);
  }
}

}  // namespace archmatrix
