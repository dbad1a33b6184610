// The commands that a report gives for reproducing a result.
#pragma once

#include "harness/project/project.h"

namespace archmatrix {

// The arguments that name the project again, or as much of it as the test needs, from any folder.
Strings project_arguments(const Project& project, const std::string& test);

// The command that does `verb` to the project again, with its build arguments.
std::string command_line(const ProjectChoice& choice, const std::string& verb,
                         const Strings& project_words, const Strings& options);

}  // namespace archmatrix
