#include "harness/toolchain/sysroot.h"

#include <set>

#include "harness/support/cache.h"
#include "harness/support/error.h"
#include "harness/support/file_state.h"
#include "harness/support/pattern.h"
#include "harness/toolchain/mpi.h"
#include "harness/toolchain/private_apt.h"

namespace archmatrix {
namespace {

// In a sysroot: a file for each optional package that was left out, with the reason.
constexpr const char* kMissingFolder = "missing";

// Built for one architecture, but with headers that serve all and can be used alone.
const Strings kUniversalHeaders{"libatomic-ops-dev"};

void note_missing(const fs::path& root, const std::string& package, const std::string& reason) {
  write_file(root / kMissingFolder / package, reason);
}

std::vector<fs::path> files_under(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_symlink() || !entry.is_directory()) {
      files.push_back(entry.path());
    }
  }
  return files;
}

// Debian 12 merges /lib into /usr/lib, but its packages still use both.
void merge_into_usr(const fs::path& root) {
  fs::create_directories(root / "usr/lib");
  if (fs::exists(root / "lib")) {
    for (const fs::path& file : files_under(root / "lib")) {
      const fs::path merged = root / "usr" / file.lexically_relative(root);
      fs::create_directories(merged.parent_path());
      fs::rename(file, merged);
    }
    remove_tree(root / "lib");
  }
  fs::create_directory_symlink("usr/lib", root / "lib");
}

// Left absolute, a link leads to the host's file or to none, and -lz silently links statically.
void point_into(const fs::path& root) {
  for (const fs::path& file : files_under(root)) {
    if (fs::is_symlink(file)) {
      const fs::path destination = fs::read_symlink(file);
      if (destination.is_absolute()) {
        fs::remove(file);
        fs::create_symlink(
            (root / destination.relative_path()).lexically_relative(file.parent_path()), file);
      }
    } else if (file.extension() == ".pc") {
      const std::string escaped = replace_all(root, " ", "\\ ");
      std::string text = read_file(file);
      for (const std::string opening : {"=", "-I", "-L", "-isystem "}) {
        text = replace_all(text, fmt::format("{}/usr", opening),
                           fmt::format("{}{}/usr", opening, escaped));
      }
      write_file(file, text);
    }
  }
}

void unpack_for_architecture(const std::string& architecture, Strings packages,
                             const Strings& optional, const fs::path& root) {
  const PrivateApt apt(architecture);
  for (const std::string& package : packages) {
    if (apt.offers(package)) {
      continue;
    }
    const std::string host = host_debian_architecture();
    if (host != architecture && PrivateApt(host).offers(package)) {
      throw NoPackages{fmt::format("Debian has no {} for {}", package, architecture)};
    }
    throw Error("Debian has no package named '{}'; correct `packages` in archmatrix.toml", package);
  }
  for (const std::string& package : optional) {
    if (apt.offers(package)) {
      packages.push_back(package);
    } else {
      note_missing(root, package, fmt::format("Debian has no {} for {}", package, architecture));
    }
  }
  if (!packages.empty()) {
    apt.unpack(apt.with_dependencies(with_mpi_launchers(packages)), root);
  }
}

// A target without an architecture of its own can still use packages that hold no machine code.
void unpack_portable(const Target& target, const Strings& packages, const Strings& headers,
                     const fs::path& root) {
  const PrivateApt apt(host_debian_architecture());
  for (const std::string& package : packages) {
    if (!apt.is_architecture_independent(package)) {
      throw NoPackages{fmt::format(
          "Debian builds no packages for {0}, so there is no {1}; to use your own build of it, set "
          "`prefix` under [target.{0}] in archmatrix.toml",
          target.name, package)};
    }
  }
  apt.unpack(headers, root);
  remove_tree(root / "usr/lib");
  apt.unpack(packages, root);
}

std::string architecture_of(const Target& target) {
  return target.compiler.is_cross ? target.compiler.debian_architecture
                                  : host_debian_architecture();
}

fs::path unpacked_sysroot(const Target& target, const Strings& packages, const Strings& optional,
                          const MissingPackages& missing) {
  const std::string architecture = architecture_of(target);
  Strings identity{join(with_mpi_launchers(packages), " "), join(optional, " ")};
  for (const auto& [package, reason] : missing) {
    identity.push_back(reason);
  }
  const std::string name =
      fmt::format("sysroots/{}-{}", architecture.empty() ? "all" : file_name_for(architecture),
                  digest(identity));
  return cached_folder(name, [&](const fs::path& root) {
    const bool needs_apt = !packages.empty() || !optional.empty();
    if (needs_apt && architecture.empty()) {
      unpack_portable(target, packages, optional, root);
    } else if (needs_apt) {
      unpack_for_architecture(architecture, packages, optional, root);
    }
    for (const auto& [package, reason] : missing) {
      note_missing(root, package, reason);
    }
    merge_into_usr(root);
    point_into(root);
  });
}

// Whether dpkg's list of files is that of a library with headers and no machine code.
bool is_header_only(const std::string& listing) {
  static const Pattern machine_code(R"(^/.*\.(so|a)$|^/usr/s?bin/.|^/usr/include/[^/]*-linux-)");
  return mentions(listing, "\n/usr/include/") && !machine_code.found_in(listing);
}

void expose(const std::string& listing, const fs::path& root) {
  static const Pattern header("^/usr/include/[^/]+$");
  static const Pattern description(R"(^/usr/(share|lib)/.*\.(cmake|pc)$)");
  for (const std::string& file : lines(listing)) {
    const fs::path exposed = root / fs::path(file).relative_path();
    const bool is_header = header.found_in(file);
    if ((!is_header && (mentions(file, "-linux-") || !description.found_in(file))) ||
        !fs::exists(file) || fs::exists(exposed)) {
      continue;
    }
    fs::create_directories(exposed.parent_path());
    if (is_header) {
      fs::create_symlink(file, exposed);
    } else {
      write_file(exposed, replace_all(read_file(file), "=/usr", "=" + root.string() + "/usr"));
    }
  }
}

// dpkg's lists of the files of those installed packages that are header-only libraries.
Strings header_only_listings() {
  const fs::path names =
      cached_folder("headers/index-" + digest({file_identity("/var/lib/dpkg/status")}),
                    [](const fs::path& index) {
                      for (const fs::path& list : entries_of("/var/lib/dpkg/info")) {
                        if (list.extension() == ".list" && is_header_only(read_file(list))) {
                          fs::create_symlink(list, index / list.filename());
                        }
                      }
                    });
  Strings listings;
  for (const fs::path& list : entries_of(names)) {
    listings.push_back(fs::read_symlink(list));
  }
  return listings;
}

}  // namespace

fs::path package_sysroot(const Target& target, const Strings& packages, const Strings& optional) {
  if (packages.empty() && optional.empty()) {
    return cached_folder("sysroots/empty", merge_into_usr);
  }
  const bool has_packages = !architecture_of(target).empty();
  const Strings required = has_packages || target.compiler.prefix.empty() ? packages : Strings{};
  Strings wanted;
  MissingPackages missing;
  for (const std::string& entry : optional) {
    const Strings parts = words(entry);
    const std::string& package = parts.front();
    const Strings only_on(parts.begin() + 1, parts.end());
    if (!has_packages && !contains(kUniversalHeaders, package)) {
      missing[package] = "Debian builds no packages for this target, so there is no " + package;
    } else if (!only_on.empty() && !contains(only_on, target.name)) {
      missing[package] =
          fmt::format("archmatrix.toml asks for {} only on {}", package, join(only_on, ", "));
    } else {
      wanted.push_back(package);
    }
  }
  try {
    return unpacked_sysroot(target, required, wanted, missing);
  } catch (const Error& error) {
    if (wanted.empty()) {
      throw;
    }
    // This is another folder of the cache, so the next run tries for the full one again.
    for (const std::string& package : wanted) {
      missing[package] = fmt::format("{} could not be fetched; is the network down? ({})", package,
                                     words(error.what(), ":\n").at(0));
    }
    return unpacked_sysroot(target, required, {}, missing);
  }
}

MissingPackages missing_packages(const fs::path& sysroot) {
  MissingPackages missing;
  for (const fs::path& note : entries_of(sysroot / kMissingFolder)) {
    missing[note.filename()] = read_file(note);
  }
  return missing;
}

fs::path header_only_sysroot() {
  static const Strings listings = header_only_listings();
  Strings identities(listings.size());
  std::transform(listings.begin(), listings.end(), identities.begin(), file_identity);
  // Debian adds a compiled main() to these headers; toolchains/packages builds that instead.
  constexpr const char* kCatch2 = "/usr/include/catch2";
  identities.push_back(file_version(kCatch2));
  return cached_folder("headers/" + digest(identities), [&](const fs::path& root) {
    for (const std::string& listing : listings) {
      expose(read_file(listing), root);
    }
    expose(kCatch2, root);
  });
}

}  // namespace archmatrix
