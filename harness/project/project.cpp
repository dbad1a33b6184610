#include "harness/project/project.h"

#include "harness/project/baseline_file.h"
#include "harness/project/build_system.h"
#include "harness/project/compiler_choice.h"
#include "harness/support/cache.h"
#include "harness/support/error.h"
#include "harness/support/places.h"
#include "harness/toolchain/test_libraries.h"

namespace archmatrix {
namespace {

fs::path suites_folder() {
  return fs::canonical(home_folder() / "suites");
}

bool names_loose_files(const ProjectChoice& choice) {
  return choice.paths.size() > 1 ||
         (choice.paths.size() == 1 && !fs::is_directory(choice.paths[0]));
}

// Loose files are compiled elsewhere, and their flags are written for the current folder.
void make_paths_absolute(Strings& flags) {
  static const Pattern takes_path("^-(I|L|isystem|iquote|idirafter|include|imacros)$");
  for (size_t index = 0; index < flags.size(); ++index) {
    std::string& flag = flags[index];
    const size_t start = flag.starts_with("-I") || flag.starts_with("-L") ? 2 : 0;
    const fs::path path = flag.substr(start);
    const bool is_path =
        start > 0 || path.has_extension() || (index > 0 && takes_path.found_in(flags[index - 1]));
    if (std::error_code absent; is_path && fs::exists(path, absent)) {
      flag.replace(start, flag.npos, fs::absolute(path).native());
    }
  }
}

ProjectChoice resolved(ProjectChoice choice) {
  if (choice.suites && !choice.paths.empty()) {
    throw Error("--suites runs the bundled suites, and takes no path");
  }
  for (fs::path& path : choice.paths) {
    if (!fs::exists(path)) {
      throw Error("{} does not exist", path.string());
    }
    // A linked file keeps its own name, which is the test's.
    path = fs::is_directory(path)
               ? fs::canonical(path)
               : fs::canonical(fs::absolute(path).parent_path()) / path.filename();
  }
  if (!choice.suites && choice.paths.empty()) {
    choice.paths = {fs::current_path()};
  }
  if (names_loose_files(choice)) {
    make_paths_absolute(choice.build_arguments);
  }
  if (!choice.settings_file.empty()) {
    choice.settings_file = fs::absolute(choice.settings_file);
    // A pipe will not do: the file is read more than once, and the commands that reproduce a
    // failure name it.
    if (fs::is_other(choice.settings_file) && choice.settings_file != "/dev/null") {
      throw Error("--config needs a plain file, and {} is a pipe or a device",
                  choice.settings_file.string());
    }
  } else if (!choice.suites) {
    const fs::path& first = choice.paths.front();
    std::optional<fs::path> file =
        settings_file_in(fs::is_directory(first) ? first : first.parent_path());
    if (!file && names_loose_files(choice)) {
      file = settings_file_in(fs::current_path());
    }
    choice.settings_file = file.value_or("");
  }
  return choice;
}

std::string text_of_build_files(const Project& project) {
  constexpr uintmax_t kLargestBuildFile = 4 << 20;
  std::string text = project.settings.build_command + project.settings.test_command;
  for (const SourceFile& file : project.sources.files) {
    const fs::path path = project.sources.root / file.path;
    if (file.type == fs::file_type::regular && file.size < kLargestBuildFile &&
        (describes_build(path) || path.extension() == ".sh") && is_inside(path, project.folder)) {
      text += read_file(path);
    }
  }
  return text + join(project.build_arguments(), " ");
}

// CMake's string(TIMESTAMP), unless its format is plainly no finer than a day.
bool reads_time_of_day(std::string build_files) {
  static const Pattern call(R"([sS][tT][rR][iI][nN][gG] *\( *TIMESTAMP +[^ )]+([^)]*)\))");
  static const Pattern date(R"(^([^%$]*%[aAbBdjmUVwyY])+[^%$]*$)");
  std::replace_if(build_files.begin(), build_files.end(), isspace, ' ');
  while (const std::optional<Strings> match = call.match(build_files)) {
    if (!date.found_in(match->back())) {
      return true;
    }
    build_files.erase(0, build_files.find(match->front()) + match->front().size());
  }
  return false;
}

}  // namespace

std::string StandIn::redirect(std::string text) const {
  constexpr const char* kSeparators = ":;,=\"' \t\n";
  static const Pattern option("^(-[a-zA-Z]+)?$");
  const std::string& root = original.native();
  for (size_t at = text.rfind(root); !root.empty() && at != text.npos;
       at = at == 0 ? text.npos : text.rfind(root, at - 1)) {
    const size_t start = text.find_last_of(kSeparators, at) + 1;
    const size_t end = at + root.size();
    const std::string rest = text.substr(end, text.find_first_of(kSeparators, end) - end);
    const bool is_path = (start == at || option.found_in(text.substr(start, at - start))) &&
                         (rest.empty() || rest.starts_with('/'));
    if (std::error_code absent; is_path && !is_inside(root + rest, cache_folder()) &&
                                fs::exists(checkout.native() + rest, absent)) {
      text.replace(at, root.size(), checkout.native());
    }
  }
  return text;
}

Strings Project::build_arguments() const {
  Strings arguments = settings.build_arguments;
  append(arguments, choice.build_arguments);
  for (std::string& argument : arguments) {
    argument = choice.stand_in.redirect(argument);
  }
  return with_wrapped_compilers(arguments);
}

Settings settings_for(const ProjectChoice& written) {
  const ProjectChoice choice = resolved(written);
  Settings settings;
  if (choice.suites) {
    settings.read(suites_folder() / "archmatrix.toml");
  }
  // The suites take the user's targets from the current folder, but not that project's settings.
  if (const auto file = settings_file_in(fs::current_path());
      file && choice.suites && choice.settings_file.empty()) {
    TomlTable table = TomlTable::parse(*file);
    settings.table.extend(table);
  }
  if (!choice.settings_file.empty()) {
    settings.read(choice.settings_file);
  }
  apply_compiler_choice(choice.build_arguments, settings);
  return settings;
}

Project open_project(const ProjectChoice& choice) {
  Project project;
  project.choice = resolved(choice);
  project.settings = settings_for(choice);
  if (names_loose_files(project.choice)) {
    project.loose_files = project.choice.paths;
    project.folder = project.loose_files.front().parent_path();
  } else {
    project.folder = choice.suites ? suites_folder() : project.choice.paths.front();
  }
  project.settings.baseline = read_baseline(baseline_file_of(project));
  project.build_system = &build_system_for(project);
  if (project.loose_files.empty()) {
    const fs::path root = choice.suites ? project.folder : enclosing_repository(project.folder);
    project.sources = list_sources({root, project.folder, project.build_system->builds_in_source,
                                    project.settings.exclude, choice.stand_in.original});
  }
  const std::string build_files = text_of_build_files(project);
  project.asks_for_file_times =
      Pattern(R"([fF][iI][lL][eE] *\([[:space:]]*(SIZE|TIMESTAMP)|IS_NEWER_THAN|\.size *\()")
          .found_in(build_files);
  project.asks_for_time_of_day = reads_time_of_day(build_files);
  project.needs = {project.settings.packages, project.settings.optional_packages,
                   test_libraries_mentioned(build_files)};
  if (choice.suites && !contains(project.build_arguments(), kSuiteBenchmarks)) {
    std::erase(project.needs.libraries, "benchmark");
  }
  Strings named(project.loose_files.begin(), project.loose_files.end());
  named.push_back(project.folder);
  project.identity = fmt::format("{}-{}", file_name_for(project.folder.filename()).substr(0, 24),
                                 digest(named).substr(0, 12));
  return project;
}

}  // namespace archmatrix
