// The packages of one release of Debian, for one architecture. Each file is checked against an
// index, and the index against the release's signature. This needs neither apt nor root.
#pragma once

#include "harness/debian/catalogue.h"
#include "harness/debian/mirror.h"
#include "harness/debian/package_index.h"
#include "harness/support/cache.h"

namespace archmatrix {

class Repository {
 public:
  // From the chosen mirror. The files go to `copy`, or else to the cache.
  Repository(const Release& release, const std::string& architecture, const fs::path& copy = {});

  // Empty if the release lacks the architecture.
  const PackageIndex& index() const { return *index_; }
  uintmax_t size_of(const Strings& packages) const;
  // `on_progress` is given the number of bytes done, by one thread at a time.
  void fetch(const Strings& packages, const std::function<void(uintmax_t)>& on_progress = {}) const;
  // Without their documentation and translations.
  void unpack(const Strings& packages, const fs::path& folder) const;
  fs::path fetch_source(const std::string& package) const;

 private:
  std::string in_release(const std::string& name) const;
  std::string read_index(const std::string& name) const;
  void open(const fs::path& signed_file, const std::string& architecture);
  ListedFile file_of(const std::string& package) const;

  Release release_;
  std::optional<CacheEntry> entry_;
  DebianMirror mirror_;
  std::string hashes_;  // the release's list of indexes
  std::optional<PackageIndex> index_;
};

// `options` are bsdtar's.
void extract_archive(const fs::path& archive, const fs::path& folder, const Strings& options = {});

}  // namespace archmatrix
