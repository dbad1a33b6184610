// The known targets: toolchains/targets.toml, with a project's additions and overrides on top.
#pragma once

#include "harness/support/toml_table.h"
#include "harness/targets/target.h"

namespace archmatrix {

Strings toolchain_names();

class TargetTable {
 public:
  static TargetTable bundled();

  // Applies the [target.NAME] tables of a file.
  void extend(TomlTable& file);

  // Gives these to each target that has none of its own. One that is empty follows the other.
  void use_compilers(const std::string& cc, const std::string& cxx);

  // The toolchain of the targets that name none, and have no compiler of their own.
  void pin_toolchain(const std::string& name);

  // Takes names, sets and labels, each perhaps with "@TOOLCHAIN", also comma-separated, in any
  // letter case. `origin` opens the message about a word that means nothing.
  std::vector<Target> select(const Strings& choices, const std::string& origin = {}) const;
  // The one target of that name.
  Target named(const std::string& name) const;
  // The names of all columns that the words cover. One with no toolchain covers every toolchain.
  Strings columns_of(const Strings& choices, const std::string& origin) const;
  Strings sets_of(const Target& target) const;
  // Every word that select() takes.
  Strings vocabulary() const;

 private:
  struct Limit {
    std::string name;
    std::string reason;
    Strings targets;
  };

  const Target* find(const std::string& name) const;
  // The word in lower case, or the name that it is another spelling of.
  std::string spelt_out(const std::string& written) const;
  Strings names() const;
  Target with_limits(Target target) const;

  std::vector<Target> targets_;
  std::map<std::string, Strings> sets_;
  std::map<std::string, Strings> aliases_;  // by target
  std::vector<Limit> limits_;
};

}  // namespace archmatrix
