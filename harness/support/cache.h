// The cache: folders that one run leaves for the next. Each is private to its user, and has a lock
// file beside it that records it as ours. Nothing without that record is ever changed or removed.
#pragma once

#include <functional>

#include "harness/support/files.h"

namespace archmatrix {

// Creates the file, and holds it against other threads and processes.
Descriptor wait_for_lock(const fs::path& file);

// $ARCHMATRIX_CACHE, or archmatrix/ in the user's cache folder. Throws an Error if it holds files
// and is not a cache.
const fs::path& cache_folder();

// One folder of the cache, such as "work/zlib/mips", made if need be and marked as used. Other
// threads and processes wait for it while this lives. Making one is all that it takes for a kind
// of entry to be measured and evicted.
class CacheEntry {
 public:
  explicit CacheEntry(const fs::path& name);

  const fs::path& folder() const { return folder_; }

 private:
  fs::path folder_;
  Descriptor lock_;
};

// An entry that `fill` has completed, now or in an earlier run. One that was left half-filled, or
// has lost files since, is filled afresh.
fs::path cached_folder(const fs::path& name, const std::function<void(const fs::path&)>& fill);

// $ARCHMATRIX_CACHE_LIMIT, such as "500M" or "20G", in bytes.
uintmax_t cache_limit();

// While any run holds one of these, nothing is evicted. The last to leave removes the entries that
// have gone longest unused, until the cache is within its limit.
class CacheLease {
 public:
  CacheLease();
  CacheLease(const CacheLease&) = delete;
  CacheLease& operator=(const CacheLease&) = delete;
  ~CacheLease();

 private:
  uintmax_t limit_;
  Descriptor folder_;
};

// Changes if the cache is deleted.
std::string cache_incarnation();

}  // namespace archmatrix
