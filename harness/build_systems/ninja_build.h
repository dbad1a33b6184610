// Runs Ninja as far as it will go, and sees to it that nothing stale can stand in for what failed.
#pragma once

#include <set>

#include "harness/project/build_system.h"

namespace archmatrix {

class NinjaBuild {
 public:
  explicit NinjaBuild(const Workspace& workspace) : workspace_(workspace) {}

  // Builds the goals, or the defaults, and notes failures in `build`. False if Ninja could not
  // even start on them.
  bool make(const Strings& goals, Build& build, const Environment& extra = {});

  // Fills in the programs that each test names, and marks the tests whose programs are broken.
  void attribute(Build& build) const;
  // The programs that tests name but the default goal leaves out.
  Strings missing_programs(const Build& build) const;
  // The program of that file name, relative to the build folder.
  std::optional<std::string> program_named(const std::string& name) const;

 private:
  std::string tool(const Strings& arguments) const;
  fs::path absolute(const std::string& node) const;
  void list_products();
  void mark_broken(const Strings& goals, const std::string& log, Build& build) const;
  void remove_stale(const Build& build) const;

  const Workspace& workspace_;
  std::set<fs::path> products_;
  std::map<fs::path, std::string> programs_;  // with Ninja's name for each
};

}  // namespace archmatrix
