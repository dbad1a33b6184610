// What one writer hands to a reader: a folder for {dir}, and the working folder of the command.
#pragma once

#include "harness/run/single_command.h"

namespace archmatrix {

class WrittenFiles {
 public:
  WrittenFiles(fs::path folder, std::string writer);

  WrittenFiles copy_to(const fs::path& folder) const;
  // Whether every file in it is empty.
  bool is_empty() const;
  // Changes every byte, and the length, of every file.
  void scramble() const;

  // Runs a shell command with the placeholders filled in. While it runs, the project's programs
  // are on its path, and its working folder has links to what is in the build and the sources.
  CommandResult run(Session& session, const BuiltProject& built, const std::string& script,
                    std::optional<Seconds> timeout) const;

 private:
  struct Link {
    fs::path path;
    fs::path original;
    std::string version;
  };

  fs::path shared_folder() const { return folder_ / "files"; }
  fs::path working_folder() const { return folder_ / "work"; }
  std::vector<fs::path> files() const;
  std::vector<Link> link_project(const BuiltProject& built) const;

  fs::path folder_;
  std::string writer_;
};

}  // namespace archmatrix
