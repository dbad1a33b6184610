#include "harness/project/command_line.h"

namespace archmatrix {

std::string command_line(const ProjectChoice& choice, const std::string& verb,
                         const Strings& project_words, const Strings& options) {
  Strings command{"archmatrix", verb};
  append(command, project_words);
  append(command, options);
  if (!choice.build_arguments.empty()) {
    command.emplace_back("--");
    append(command, choice.build_arguments);
  }
  return shell_line(command);
}

Strings project_arguments(const Project& project, const std::string& test) {
  const ProjectChoice& choice = project.choice;
  Strings arguments(choice.paths.begin(), choice.paths.end());
  for (const fs::path& file : project.loose_files) {
    if (file.stem() == test) {
      arguments = {file};
    }
  }
  if (choice.suites) {
    arguments.emplace_back("--suites");
  }
  if (!choice.settings_file.empty() && choice.settings_file.parent_path() != project.folder) {
    append(arguments, {"--config", choice.settings_file});
  }
  return arguments;
}

}  // namespace archmatrix
