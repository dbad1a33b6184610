#include "harness/debian/repository.h"

#include <mutex>

#include "harness/debian/host.h"
#include "harness/support/error.h"
#include "harness/support/parallel.h"

namespace archmatrix {
namespace {

constexpr const char* kKeyring = "debian-archive-keyring";

// From lines of a hash, a size and a name.
std::vector<ListedFile> listed_files(std::string_view list) {
  std::vector<ListedFile> files;
  for (const std::string& line : lines(list)) {
    if (const Strings parts = words(line); parts.size() == 3) {
      files.push_back({parts[2], std::strtoull(parts[1].c_str(), nullptr, 10), parts[0]});
    }
  }
  return files;
}

void extract_package(const fs::path& package, const fs::path& folder) {
  Strings command{"sh",
                  "-c",
                  R"(p=$1 && shift && "$0" -xOf "$p" 'data.tar*' | "$0" -xf - "$@")",
                  fetching_tool("bsdtar"),
                  package,
                  "--no-same-owner",
                  "-C",
                  folder};
  for (const char* unused :
       {"share/doc", "share/info", "share/lintian", "share/locale", "share/man", "lib/*/gconv"}) {
    command.push_back(fmt::format("--exclude=^./usr/{}", unused));
  }
  const ProcessResult ran = run({command});
  if (!ran.succeeded()) {
    // bsdtar says only that a write failed.
    constexpr uintmax_t kLittleRoom = 1 << 20;
    throw Error("cannot unpack {} in {}: {}", package.filename().string(), folder.string(),
                fs::space(folder).available < kLittleRoom ? "the disk is full"
                                                          : trim(last_lines(ran.output, 2)));
  }
}

// The text that one of the keys has signed. Debian signs with several, and gpgv's exit status
// demands them all.
std::optional<std::string> signed_text(const fs::path& file, const fs::path& keyring,
                                       const Strings& keys) {
  const TemporaryFolder home;
  const fs::path text = home.path() / "text";
  const ProcessResult ran =
      run({.arguments = {fetching_tool("gpgv"), "--homedir", home.path(), "--status-fd", "1",
                         "--keyring", keyring, "--output", text, file},
           .with_errors = false});
  bool is_signed = false;
  size_t texts = 0;
  for (const std::string& line : lines(ran.output)) {
    const Strings status = words(line);
    if (status.size() < 2 || contains({"BADSIG", "REVKEYSIG", "ERROR", "NODATA"}, status[1])) {
      return std::nullopt;
    }
    texts += status[1] == "PLAINTEXT" ? 1 : 0;
    is_signed = is_signed || (status[1] == "VALIDSIG" && contains(keys, status.back()));
  }
  return is_signed && texts == 1 ? std::optional(read_file(text)) : std::nullopt;
}

bool is_fresh(const fs::path& file) {
  return fs::exists(file) &&
         fs::file_time_type::clock::now() - fs::last_write_time(file) < std::chrono::hours(1);
}

std::optional<CacheEntry> entry_for(const Release& release, const std::string& architecture) {
  return CacheEntry(fmt::format("debian/{}-{}-{}", release.name, file_name_for(architecture),
                                digest({debian_mirror()})));
}

}  // namespace

void extract_archive(const fs::path& archive, const fs::path& folder, const Strings& options) {
  Strings command{fetching_tool("bsdtar"), "-xf", archive, "--no-same-owner", "-C", folder};
  append(command, options);
  run_checked({command}, "unpack " + archive.filename().string());
}

Repository::Repository(const Release& release, const std::string& architecture,
                       const fs::path& copy)
    : release_(release),
      entry_(copy.empty() ? entry_for(release, architecture) : std::nullopt),
      mirror_(debian_mirror(), entry_ ? entry_->folder() : copy) {
  const std::string path = in_release("InRelease");
  if (is_fresh(mirror_.copy_of(path))) {
    try {
      open(mirror_.copy_of(path), architecture);
      return;
    } catch (const Error&) {
      // The copy is damaged, or the mirror has moved on.
    }
  }
  mirror_.download(path, [&](const fs::path& file) { open(file, architecture); });
}

std::string Repository::in_release(const std::string& name) const {
  return fmt::format("dists/{}/{}", release_.name, name);
}

std::string Repository::read_index(const std::string& name) const {
  for (ListedFile file : listed_files(hashes_)) {
    if (file.path == name) {
      file.path = in_release(name);
      return run_checked(
          {.arguments = {fetching_tool("bsdcat"), mirror_.fetch(file)}, .with_errors = false},
          "read " + file.path);
    }
  }
  return "";
}

// The keys come in a package, so the index is read before it can be trusted. It counts only if the
// signed text then gives the same hashes.
void Repository::open(const fs::path& signed_file, const std::string& architecture) {
  const auto packages_of = [&](const std::string& name) {
    return read_index(fmt::format("main/binary-{}/Packages.xz", name));
  };
  hashes_ = control_field(read_file(signed_file), "SHA256");
  std::string packages = packages_of(architecture);
  const bool is_served = !packages.empty();
  index_.emplace(is_served ? std::move(packages) : packages_of(kHostArchitecture));
  if (!index_->offers(kKeyring)) {
    throw Error("{} is not a mirror of Debian {}", mirror_.address(), release_.name);
  }
  const TemporaryFolder keys;
  unpack({kKeyring}, keys.path());
  const std::optional<std::string> text = signed_text(
      signed_file, keys.path() / fmt::format("usr/share/keyrings/{}.gpg", kKeyring), release_.keys);
  if (!text || control_field(*text, "SHA256") != hashes_ ||
      control_field(*text, "Codename") != release_.name) {
    throw Error("{}/{} does not bear Debian's signature", mirror_.address(),
                in_release("InRelease"));
  }
  if (!is_served) {
    index_.emplace();
  }
}

ListedFile Repository::file_of(const std::string& package) const {
  return {index_->field(package, "Filename"),
          std::strtoull(index_->field(package, "Size").c_str(), nullptr, 10),
          index_->field(package, "SHA256")};
}

uintmax_t Repository::size_of(const Strings& packages) const {
  uintmax_t size = 0;
  for (const std::string& package : packages) {
    size += file_of(package).size;
  }
  return size;
}

void Repository::fetch(const Strings& packages,
                       const std::function<void(uintmax_t)>& on_progress) const {
  constexpr size_t kConnections = 4;
  std::mutex mutex;
  uintmax_t done = 0;
  share_among(kConnections, packages.size(), [&](size_t at) {
    const ListedFile file = file_of(packages[at]);
    mirror_.fetch(file);
    if (const std::lock_guard lock(mutex); on_progress) {
      on_progress(done += file.size);
    }
  });
}

void Repository::unpack(const Strings& packages, const fs::path& folder) const {
  fetch(packages);
  for (const std::string& package : packages) {
    extract_package(mirror_.copy_of(file_of(package).path), folder);
  }
}

fs::path Repository::fetch_source(const std::string& package) const {
  const PackageIndex sources(read_index("main/source/Sources.xz"));
  for (ListedFile file : listed_files(sources.field(package, "Checksums-Sha256"))) {
    if (mentions(file.path, ".orig.tar.") && !file.path.ends_with(".asc")) {
      file.path = sources.field(package, "Directory") + "/" + file.path;
      return mirror_.fetch(file);
    }
  }
  throw Error("Debian's source package {} has no upstream archive", package);
}

}  // namespace archmatrix
