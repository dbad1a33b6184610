// What compilers and linkers have made in one workspace, each with every file that it was made from
// or that was looked for in vain. It is used again only while all of those are unchanged.
#pragma once

#include <optional>

#include "harness/watch/tracer.h"

namespace archmatrix {

// A file whose bytes are in the store.
struct StoredFile {
  std::string name;
  std::string digest;
  unsigned mode = 0;
};

struct Compilation {
  Inputs inputs;
  std::vector<StoredFile> outputs;
  Strings printed;  // on standard output and standard error
  uintmax_t bytes = 0;
  int64_t last_use = 0;  // in milliseconds since 1970
};

// By the digest of the command, its folder, its variables and the files that it names.
using Compilations = std::multimap<std::string, Compilation>;

// May be used from many threads.
class ObjectStore {
 public:
  ObjectStore(InputTable& table, Compilations& compilations)
      : table_(table), compilations_(compilations) {}

  // The request is a compiler's folder, variables and command.
  static std::string key_of(const Strings& request);

  std::optional<Compilation> recall(const std::string& key);
  void remember(const std::string& key, const Trace& trace, const Strings& printed);

  StoredFile keep(const std::string& name) const;
  // False if the store's copy is lost or damaged, or the file cannot be written.
  bool restore(const StoredFile& file) const;

  // Forgets the compilations that have gone longest unused, and removes all files but those of the
  // rest and these.
  void prune(std::set<std::string> wanted_digests);

 private:
  fs::path folder() const { return table_.path_of("objects"); }

  InputTable& table_;
  std::mutex mutex_;
  Compilations& compilations_;
};

}  // namespace archmatrix
