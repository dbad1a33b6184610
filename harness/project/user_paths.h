// Turns paths in a target's copy of the sources back into the user's own.
#pragma once

#include "harness/support/files.h"
#include "harness/support/text.h"

namespace archmatrix {

struct UserPaths {
  fs::path copy;
  fs::path original;  // empty for loose files, which are not copied
  fs::path project;

  std::string translate(const std::string& text) const {
    return original.empty()
               ? text
               : replace_all(replace_all(text, copy, original), "../source/", original / "");
  }

  // With paths that are the same on every target, and in every checkout.
  std::string generalise(std::string text) const {
    const fs::path workspace = copy.parent_path();
    for (const fs::path& prefix :
         {original.empty() ? project / "" : copy / project.lexically_relative(original) / "",
          copy / "", workspace / "", fs::path("../source/")}) {
      text = replace_all(text, replace_all(prefix, "/./", "/"), "");
    }
    return replace_all(text, fs::temp_directory_path() / "", "/tmp/");
  }

  // From the project's folder, if the file lies there.
  std::string short_name(const fs::path& file) const {
    const fs::path own = translate(file);
    return is_inside(own, project) ? own.lexically_relative(project) : own;
  }
};

}  // namespace archmatrix
