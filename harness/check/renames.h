// The names and neighbouring lines that a change replaces, so that an old failure is not new merely
// because it quotes one.
#pragma once

#include "harness/check/hunks.h"
#include "harness/matrix/matrix.h"

namespace archmatrix {

class Renames {
 public:
  explicit Renames(const Hunks& hunks);

  // Adds to `before` each mark of `now` that has taken the place of an old one, under new names.
  void carry_over(Strings& before, const Result& now) const;

 private:
  bool is_renamed(const std::string& before, const std::string& after) const;

  bool has_new_neighbour(const std::string& before, const std::string& after) const;

  std::set<std::pair<std::string, std::string>> pairs_;
  // For each hunk, without spaces: the line that follows it, and what stands before that line in
  // each version.
  std::vector<Strings> neighbours_;
};

}  // namespace archmatrix
