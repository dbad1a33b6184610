// All that is known of one workspace from earlier runs. It is one file, which is either whole and
// of this program or taken to be empty.
#pragma once

#include "harness/sources/mirror.h"
#include "harness/watch/object_store.h"

namespace archmatrix {

// A file as the configuration left it, to be put back when a build or a test has changed it.
struct ConfiguredFile {
  enum Type { kRemoved, kFile, kFolder, kLink };

  Type type = kRemoved;
  StoredFile file = {};  // for a link, the digest is its text
  int64_t time = 0;
};

struct ConfigurationRecord {
  // What the configuration rests on besides files. Empty if there is none.
  std::string circumstances;
  int64_t start = 0;  // as file_time_now() gave it
  std::vector<Step> steps;
  std::map<std::string, ConfiguredFile> files;
};

struct BuildRecord {
  // The commands that Ninja started, each of which can be undone by itself.
  std::vector<Step> edges = {};
  // Whole commands, such as `make` or the listing of tests.
  std::vector<Step> commands = {};
  // Ninja's own reading and writing.
  Step driver = {};
  // The commands of edges that were undone, and that Ninja has not yet run again.
  std::set<std::string> owed = {};
  // Those that Ninja has been seen to run again though nothing that they read had changed.
  std::set<std::string> rerun = {};
  // What the last build was asked for, and the output of each of its commands. Empty unless they
  // all succeeded.
  std::string goal = {};
  std::vector<std::pair<std::string, std::string>> transcript = {};
};

struct Pass {
  // The command, the environment, the target and the like.
  std::string circumstances;
  double seconds = 0;
  std::string output;
  Inputs inputs;
};

class WorkspaceRecord {
 public:
  static constexpr const char* kFileName = "record";

  explicit WorkspaceRecord(const fs::path& workspace);
  WorkspaceRecord(const WorkspaceRecord&) = delete;
  WorkspaceRecord& operator=(const WorkspaceRecord&) = delete;

  // Leaves out what is no longer needed, here and in the object store.
  void save();

  InputTable table;
  Copies copies;
  Snapshot tree;  // as the build left it
  ConfigurationRecord configuration;
  BuildRecord build;
  std::map<std::string, Pass> passes;
  Compilations compilations;
  ObjectStore store{table, compilations};

 private:
  void for_each_list(const std::function<void(Inputs&)>& visit);

  fs::path file_;
};

}  // namespace archmatrix
