// Finds the JUnit files that a test writes, by what has changed since this was made.
#pragma once

#include <map>

#include "harness/support/files.h"
#include "harness/support/text.h"

namespace archmatrix {

class JunitFiles {
 public:
  // The patterns are a shell's, from the folder.
  JunitFiles(const fs::path& folder, const Strings& patterns);

  // The content of each. Empty for one that is too large to read.
  Strings written() const;

 private:
  std::map<std::string, std::string> identities() const;

  Strings patterns_;
  std::map<std::string, std::string> before_;
};

}  // namespace archmatrix
