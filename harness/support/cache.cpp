#include "harness/support/cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstring>
#include <map>
#include <random>

#include "harness/support/error.h"
#include "harness/support/interrupt.h"
#include "harness/support/pattern.h"
#include "harness/support/places.h"

namespace archmatrix {
namespace {

// The whole text of an entry's lock file, and the start of the link that marks the cache itself.
constexpr std::string_view kSignature = "made by archmatrix ";
constexpr const char* kCacheMark = "incarnation";
constexpr int kDeepestEntry = 3;

std::string lock_of(const fs::path& entry) {
  return entry.native() + ".lock";
}

bool is_entry(const fs::path& folder) {
  std::error_code absent;
  return fs::file_size(lock_of(folder), absent) == kSignature.size() &&
         read_file(lock_of(folder)) == kSignature;
}

// The folders that `is_wanted` accepts, without looking inside those.
void find_folders(const fs::path& parent, int depth,
                  const std::function<bool(const fs::path&)>& is_wanted,
                  std::vector<fs::path>& found) {
  for (const fs::path& folder : entries_of(parent)) {
    if (!fs::is_directory(fs::symlink_status(folder))) {
      continue;
    }
    if (is_wanted(folder)) {
      found.push_back(folder);
    } else if (depth > 1) {
      find_folders(folder, depth - 1, is_wanted, found);
    }
  }
}

// Version 0.1 did not sign its entries, so each kind is recognised by its name and a file beside
// it.
std::vector<fs::path> unsigned_entries(const fs::path& cache, bool is_marked) {
  const std::pair<Pattern, const char*> kinds[] = {
      {Pattern("^work/[^/]*-[0-9a-f]{12}/[^/]+-[0-9a-f]{6}$"), ".lock"},
      {Pattern("^checkouts/[^/]*-[0-9a-f]{12}-(base|patched)$"), ".lock"},
      {Pattern("^[a-z]+/([^/]*[0-9a-f]{16}|empty|benchmark)$"), ".done"},
      {Pattern("^apt/[^/]+$"), "/apt.conf"},
      {Pattern("^precompiled/[^/]+$"), "/opening.h"},
      {Pattern("^runtimes/[0-9a-f]{16}-static$"), "/lock"},
      {Pattern("^reports/[^/]*-[0-9a-f]{12}(-bench|-exchange)?$"), "/../../last-project"},
      {Pattern("^commits/[^/]*-[0-9a-f]{12}$"), is_marked ? "" : ".lock"},
      {Pattern("^ccache$"), "/../sysroots/empty.done"}};
  const auto is_ours = [&](const fs::path& folder) {
    return std::any_of(std::begin(kinds), std::end(kinds), [&](const auto& kind) {
      return kind.first.found_in(folder.lexically_relative(cache)) &&
             access((folder.native() + kind.second).c_str(), F_OK) == 0;
    });
  };
  std::vector<fs::path> entries;
  find_folders(cache, kDeepestEntry, is_ours, entries);
  return entries;
}

std::string mark_of(const fs::path& cache) {
  std::error_code absent;
  return fs::read_symlink(cache / kCacheMark, absent);
}

std::string mark(const fs::path& cache) {
  std::error_code is_there;
  fs::create_directories(cache, is_there);
  fs::create_symlink(fmt::format("{}{}", kSignature, std::random_device()()), cache / kCacheMark,
                     is_there);
  return mark_of(cache);
}

void sign(const fs::path& entry, const Descriptor& lock) {
  if (!write_all(lock.get(), kSignature) ||
      (mkdir(entry.c_str(), S_IRWXU) != 0 && chmod(entry.c_str(), S_IRWXU) != 0)) {
    throw Error("cannot create {}: {}", entry.string(), std::strerror(errno));
  }
}

void take_over(const fs::path& cache) {
  std::vector<fs::path> files = entries_of(cache);
  std::erase(files, cache / "lost+found");
  // Read after the listing: another run marks a new cache before it puts anything there.
  const std::string old_mark = mark_of(cache);
  if (old_mark.starts_with(kSignature)) {
    return;
  }
  const bool is_marked = Pattern("^[0-9]+$").found_in(old_mark);
  const std::vector<fs::path> entries = unsigned_entries(cache, is_marked);
  if (!files.empty() && entries.empty() && !is_marked) {
    throw Error(
        "{} is not archmatrix's cache, and is not empty (it holds {}); set ARCHMATRIX_CACHE to a "
        "new folder",
        cache.string(), files.front().filename().string());
  }
  for (const fs::path& entry : entries) {
    sign(entry, wait_for_lock(lock_of(entry)));
  }
  if (is_marked) {
    fs::remove(cache / kCacheMark);
  }
  mark(cache);
}

fs::path open_cache() {
  const fs::path folder = chosen_cache_folder();
  if (folder.native().find_first_of(":;\n") != std::string::npos) {
    throw Error(
        "the cache folder {} cannot go on a search path; set ARCHMATRIX_CACHE to one "
        "without ':' or ';'",
        folder.string());
  }
  std::error_code problem;
  fs::create_directories(folder.parent_path(), problem);
  mkdir(folder.c_str(), S_IRWXU);
  if (!fs::is_directory(folder, problem) || access(folder.c_str(), W_OK) != 0) {
    throw Error("cannot write to the cache folder {}; set ARCHMATRIX_CACHE to another",
                folder.string());
  }
  take_over(folder);
  return fs::canonical(folder);
}

// Enough to notice files that were deleted or written to.
std::string inventory(const fs::path& folder) {
  Strings entries;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const bool sized = !entry.is_symlink() && entry.is_regular_file();
    // In whole seconds, which is what an archive of the cache keeps.
    const auto written =
        sized ? floor<std::chrono::seconds>(entry.last_write_time()).time_since_epoch().count() : 0;
    entries.push_back(
        fmt::format("{} {} {}", entry.path().string(), sized ? entry.file_size() : 0, written));
  }
  std::sort(entries.begin(), entries.end());
  return digest(entries);
}

// The size of a file with several hard links is divided among them.
uintmax_t measure(const fs::path& folder) {
  constexpr uintmax_t kBlockSize = 512;
  uintmax_t bytes = 0;
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    if (struct stat status{}; lstat(entry.path().c_str(), &status) == 0) {
      bytes += static_cast<uintmax_t>(status.st_blocks) * kBlockSize /
               (S_ISREG(status.st_mode) ? status.st_nlink : 1);
    }
  }
  return bytes;
}

// An entry is measured again only if it has been used since.
uintmax_t size_of(const fs::path& entry) {
  const fs::path note = entry.native() + ".size";
  if (std::error_code absent;
      fs::last_write_time(note, absent) <= fs::last_write_time(lock_of(entry))) {
    write_file(note, std::to_string(measure(entry)));
  }
  return std::strtoull(read_file(note).c_str(), nullptr, 10);
}

void evict(uintmax_t limit) {
  std::vector<fs::path> entries;
  find_folders(cache_folder(), kDeepestEntry, is_entry, entries);
  std::multimap<fs::file_time_type, fs::path> by_use;
  uintmax_t total = 0;
  for (const fs::path& entry : entries) {
    by_use.emplace(fs::last_write_time(lock_of(entry)), entry);
    total += size_of(entry);
  }
  const auto recently = fs::file_time_type::clock::now() - std::chrono::hours(1);
  for (const auto& [used, entry] : by_use) {
    // Keep a report whose path was printed within the last hour.
    const bool is_fresh_report = entry.parent_path().filename() == "reports" &&
                                 std::max(used, fs::last_write_time(entry)) > recently;
    if (total > limit && !is_fresh_report) {
      total -= size_of(entry);
      for (const char* suffix : {".done", "", ".size", ".lock"}) {
        remove_tree(entry.native() + suffix);
      }
    }
  }
}

}  // namespace

Descriptor wait_for_lock(const fs::path& file) {
  Descriptor lock(open(file.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
  while (!lock || flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) {
      throw Error("cannot lock {}: {}", file.string(), std::strerror(errno));
    }
    pause_unless_interrupted(std::chrono::milliseconds(20));
  }
  return lock;
}

const fs::path& cache_folder() {
  static const fs::path folder = open_cache();
  return folder;
}

CacheEntry::CacheEntry(const fs::path& name) : folder_(cache_folder() / name) {
  // The cache may have been deleted since it was opened.
  mark(cache_folder());
  fs::create_directories(folder_.parent_path());
  // A folder with one of our digests in its name is ours, even if its lock file is gone.
  static const Pattern digest("[0-9a-f]{12}");
  if (!fs::exists(lock_of(folder_)) && !entries_of(folder_).empty() && !digest.found_in(name)) {
    throw Error("{} was not made by archmatrix; move it, or set ARCHMATRIX_CACHE to a new folder",
                folder_.string());
  }
  lock_ = wait_for_lock(lock_of(folder_));
  // The time of this write is the time of the entry's last use.
  sign(folder_, lock_);
}

fs::path cached_folder(const fs::path& name, const std::function<void(const fs::path&)>& fill) {
  const CacheEntry entry(name);
  const fs::path stamp = entry.folder().native() + ".done";
  if (read_file_or_empty(stamp) != inventory(entry.folder())) {
    fs::remove(stamp);
    make_empty_folder(entry.folder());
    fill(entry.folder());
    write_file(stamp, inventory(entry.folder()));
  }
  return entry.folder();
}

uintmax_t cache_limit() {
  const char* chosen = std::getenv("ARCHMATRIX_CACHE_LIMIT");
  const std::string text = chosen != nullptr && *chosen != '\0' ? chosen : "20G";
  const std::optional<Strings> parts =
      Pattern("^([0-9]{1,6}) *([kmgt])i?b?$").match(lower_case(trim(text)));
  if (!parts) {
    throw Error("ARCHMATRIX_CACHE_LIMIT is '{}'; write a size such as 500M or 20G", text);
  }
  return std::stoull((*parts)[1]) << (10 * (1 + std::string_view("kmgt").find((*parts)[2])));
}

CacheLease::CacheLease()
    : limit_(cache_limit()), folder_(open(cache_folder().c_str(), O_RDONLY | O_CLOEXEC)) {
  TEMP_FAILURE_RETRY(flock(folder_.get(), LOCK_SH));
}

CacheLease::~CacheLease() {
  try {
    if (!interrupted() && flock(folder_.get(), LOCK_EX | LOCK_NB) == 0) {
      // The rest is room for what is not measured: locks, and the folders around the entries.
      evict(limit_ - limit_ / 16);
    }
  } catch (const std::exception& error) {
    fmt::print(stderr, "archmatrix: cannot tidy the cache: {}\n", error.what());
  }
}

std::string cache_incarnation() {
  return mark(cache_folder());
}

}  // namespace archmatrix
