// A change cut into hunks, so that any choice of them can be applied to the base.
#pragma once

#include <map>
#include <set>

#include "harness/support/files.h"
#include "harness/support/text.h"

namespace archmatrix {

struct Hunk {
  std::string file;  // from the top of the repository
  // Lines count from 0. A file that is added, removed, linked or binary is one hunk, with none. So
  // is the move of a file, and the edits to it follow.
  size_t old_start = 0;
  size_t old_count = 0;
  size_t new_start = 0;
  size_t new_count = 0;
  std::string old_name = {};  // of a file that moves, without its folder

  bool is_whole_file() const { return old_count + new_count == 0; }
};

// Places in a list of hunks.
using HunkSet = std::set<size_t>;

struct Versions {
  Strings before;
  Strings after;
};

class Hunks {
 public:
  // Both are git work trees.
  Hunks(const fs::path& base, const fs::path& changed);

  const std::vector<Hunk>& all() const { return hunks_; }
  // For a hunk that has lines: those, and all of its file's.
  Versions lines_of(const Hunk& hunk) const;
  const Versions& file_of(const Hunk& hunk) const { return texts_.at(hunk.file); }
  // To a fresh copy of the base.
  void apply(const HunkSet& chosen, const fs::path& folder) const;
  // The line of the changed file, from 1, at which the hunk's code begins.
  size_t line_of(size_t index) const;
  // Whether it changes more than comments and #include lines.
  bool has_code(size_t index) const;
  // Its first lines, as in a patch.
  std::string text_of(size_t index) const;

 private:
  void add_lines(const fs::path& old_version, const std::string& file);

  fs::path changed_;
  std::vector<Hunk> hunks_;
  std::map<std::string, Versions> texts_;
};

}  // namespace archmatrix
