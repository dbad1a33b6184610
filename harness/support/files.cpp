#include "harness/support/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <cstring>

#include "harness/support/error.h"
#include "harness/support/text.h"

namespace archmatrix {

std::string read_file(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || fs::is_directory(path)) {
    throw Error("cannot read {}: {}", path.string(), std::strerror(file ? EISDIR : errno));
  }
  return read_all(file.get());
}

std::string read_file_or_empty(const fs::path& path) {
  return fs::is_regular_file(path) ? read_file(path) : "";
}

void write_file(const fs::path& path, std::string_view content) {
  fs::create_directories(fs::absolute(path).parent_path());
  const std::string draft = fmt::format("{}.{}.draft", path.string(), syscall(SYS_gettid));
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file || !write_all(file.get(), content) || rename(draft.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    unlink(draft.c_str());
    throw Error("cannot write {}: {}", path.string(), std::strerror(cause));
  }
}

void update_file(const fs::path& path, std::string_view content) {
  if (!fs::exists(path) || read_file(path) != content) {
    write_file(path, content);
  }
}

std::shared_mutex& writing_programs() {
  static std::shared_mutex mutex;
  return mutex;
}

void copy_file_safely(const fs::path& from, const fs::path& to) {
  std::shared_lock lock(writing_programs(), std::defer_lock);
  if (access(from.c_str(), X_OK) == 0) {
    lock.lock();
  }
  fs::copy_file(from, to);
}

void remove_tree(const fs::path& path) {
  std::error_code refused;
  fs::remove_all(path, refused);
  if (!refused) {
    return;
  }
  if (fs::is_directory(fs::symlink_status(path))) {
    fs::permissions(path, fs::perms::owner_all, fs::perm_options::add);
    for (const fs::path& entry : entries_of(path)) {
      remove_tree(entry);
    }
  }
  fs::remove(path);
}

void make_empty_folder(const fs::path& path) {
  fs::create_directories(path);
  for (const fs::path& entry : entries_of(path)) {
    remove_tree(entry);
  }
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code absent;
  std::vector<fs::path> entries(fs::directory_iterator(folder, absent), {});
  std::sort(entries.begin(), entries.end());
  return entries;
}

bool is_inside(const fs::path& path, const fs::path& folder) {
  return (path.native() + "/").starts_with((folder / "").native());
}

std::string file_identity(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    return path.string() + " absent";
  }
  return fmt::format("{} {} {}.{}", path.string(), status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

std::optional<fs::path> find_program(const std::string& name,
                                     const std::optional<std::string>& search_path) {
  const char* inherited = std::getenv("PATH");
  const std::string folders = search_path.value_or(inherited ? inherited : "/usr/bin:/bin");
  for (const std::string& folder : mentions(name, "/") ? Strings{""} : words(folders, ":")) {
    const fs::path candidate = fs::path(folder) / name;
    if (access(candidate.c_str(), X_OK) == 0 && fs::is_regular_file(candidate)) {
      return fs::absolute(candidate);
    }
  }
  return std::nullopt;
}

namespace {

constexpr std::string_view kTemporaryPrefix = "archmatrix-";
constexpr std::string_view kOwnerSignature = "the folder of this name is archmatrix's\n";

// Sockets go in here, and their paths may not pass 107 bytes.
fs::path temporary_root() {
  const fs::path usual = fs::temp_directory_path();
  return usual.native().size() < 48 ? usual : "/tmp";
}

}  // namespace

TemporaryFolder::TemporaryFolder() {
  std::string name = fmt::format("{}/{}XXXXXX", temporary_root().string(), kTemporaryPrefix);
  if (mkdtemp(name.data()) == nullptr) {
    throw Error("cannot create {}: {}", name, std::strerror(errno));
  }
  path_ = fs::canonical(name);
  // The owner file lies beside the folder, so that the folder is empty. It is locked before it is
  // renamed, so nobody takes it for abandoned.
  const std::string draft = name + ".draft";
  owner_ = Descriptor(open(draft.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  flock(owner_.get(), LOCK_EX);
  write_all(owner_.get(), kOwnerSignature);
  rename(draft.c_str(), (name + ".owner").c_str());
}

void TemporaryFolder::remove_abandoned() {
  for (fs::path owner : entries_of(temporary_root())) {
    if (!owner.filename().native().starts_with(kTemporaryPrefix) || owner.extension() != ".owner") {
      continue;
    }
    const Descriptor file(open(owner.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    struct stat status {};
    if (fstat(file.get(), &status) == 0 && status.st_uid == geteuid() &&
        status.st_size == std::ssize(kOwnerSignature) && read_all(file.get()) == kOwnerSignature &&
        flock(file.get(), LOCK_EX | LOCK_NB) == 0) {
      std::error_code kept;
      fs::remove(owner, kept);
      fs::remove_all(owner.replace_extension(), kept);
    }
  }
}

TemporaryFolder::~TemporaryFolder() {
  try {
    remove_tree(path_);
    fs::remove(path_.native() + ".owner");
  } catch (const fs::filesystem_error& error) {
    fmt::print(stderr, "archmatrix: {}\n", error.what());
  }
}

}  // namespace archmatrix
