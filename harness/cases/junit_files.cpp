#include "harness/cases/junit_files.h"

#include <glob.h>

#include <span>

namespace archmatrix {

JunitFiles::JunitFiles(const fs::path& folder, const Strings& patterns) {
  std::string literal = folder;
  for (const char special : {'\\', '*', '?', '['}) {
    literal = replace_all(literal, {special}, {'\\', special});
  }
  for (const std::string& pattern : patterns) {
    patterns_.push_back(fs::path(literal) / pattern);
  }
  before_ = identities();
}

std::map<std::string, std::string> JunitFiles::identities() const {
  std::map<std::string, std::string> files;
  for (const std::string& pattern : patterns_) {
    glob_t found{};
    glob(pattern.c_str(), 0, nullptr, &found);
    for (const char* file : std::span(found.gl_pathv, found.gl_pathc)) {
      if (fs::is_regular_file(file)) {
        files[file] = file_identity(file);
      }
    }
    globfree(&found);
  }
  return files;
}

Strings JunitFiles::written() const {
  constexpr uintmax_t kLargestFile = 64 << 20;
  Strings contents;
  for (const auto& [file, identity] : identities()) {
    if (!before_.contains(file) || before_.at(file) != identity) {
      contents.push_back(fs::file_size(file) > kLargestFile ? "" : read_file_or_empty(file));
    }
  }
  return contents;
}

}  // namespace archmatrix
