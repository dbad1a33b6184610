// Splits a run by targets, so that each build is on one shard, and puts the shards' matrices
// together again as the unsharded run would have assembled them.
#pragma once

#include "harness/judge/results.h"
#include "harness/project/project.h"

namespace archmatrix {

struct Shard {
  size_t index = 1;
  size_t count = 1;

  // From "I/N", where 1 <= I <= N.
  static Shard parse(const std::string& text);
  std::string name() const;
  // None, if there are more shards than targets and this is one of the last.
  template <typename Item>
  std::vector<Item> share_of(const std::vector<Item>& targets) const {
    std::vector<Item> share;
    for (size_t place = index - 1; place < targets.size(); place += count) {
      share.push_back(targets[place]);
    }
    return share;
  }
};

// The term that names the run of which a shard is a part.
constexpr const char* kRunIdTerm = "--run-id";
// The name that Slurm, GitHub or GitLab gives to all the jobs of one run; empty elsewhere.
std::string run_id_of_job();

// A shard's notes for the merge: what the run is of, and then what its targets found.
MergeNotes notes_before_run(const Project& project, const std::vector<Target>& whole_run);
void add_results(MergeNotes& notes, const std::vector<TargetResults>& results);

struct StoredMatrix {
  fs::path file;
  Matrix matrix;
};

// Throws an Error unless these are exactly the shards of one run, each complete. One unsharded
// matrix is given back as it is.
Matrix merge_shards(std::vector<StoredMatrix> shards);

}  // namespace archmatrix
