#include "harness/toolchain/sysroot.h"

#include <utility>

#include "harness/debian/host.h"
#include "harness/debian/relocate.h"
#include "harness/debian/repository.h"
#include "harness/support/cache.h"
#include "harness/support/error.h"
#include "harness/support/file_state.h"
#include "harness/support/pattern.h"
#include "harness/toolchain/mpi.h"

namespace archmatrix {
namespace {

// In a sysroot: a file for each optional package that was left out, with the reason.
constexpr const char* kMissingFolder = "missing";

// Built for one architecture, but with headers that serve all and can be used alone.
const Strings kUniversalHeaders{"libatomic-ops-dev"};

void note_missing(const fs::path& root, const std::string& package, const std::string& reason) {
  write_file(root / kMissingFolder / package, reason);
}

void settle_sysroot(const fs::path& root) {
  settle_layout(root);
  for (const fs::path& file : files_under(root)) {
    if (!fs::is_symlink(file) && file.extension() == ".pc") {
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

bool comes_with_compiler(const std::string& package) {
  static const Pattern names(
      R"(^(libc6|libc-|linux-libc-dev|libgcc|libstdc\+\+|lib(a|l|t|ub|hwa)san[0-9]|libcc1|)"
      R"(libbinutils|libperl|libgfortran-.*-dev|libatomic1$|libgomp1$))");
  return names.found_in(package);
}

// Development packages also depend on compilers, interpreters and servers, which are left out.
Strings with_libraries(const PackageIndex& index, const Strings& packages) {
  static const Pattern library_section("^(.*/)?(libs|libdevel|oldlibs)$");
  Strings needed = index.with_dependencies(packages);
  std::erase_if(needed, [&](const std::string& package) {
    return comes_with_compiler(package) ||
           !(contains(packages, package) || package.ends_with("-dev") ||
             library_section.found_in(index.field(package, "Section")));
  });
  return needed;
}

std::string architecture_of(const Target& target) {
  return target.compiler.is_cross ? target.compiler.debian_architecture : kHostArchitecture;
}

// Libraries must suit the compiler's own.
const Release& release_of(const Target& target) {
  const Release& own = release_named(target.compiler.toolchain().release);
  const auto other = own.borrows.find(architecture_of(target));
  return other == own.borrows.end() ? own : release_named(other->second);
}

void unpack_for_architecture(const Target& target, Strings packages, const Strings& optional,
                             const fs::path& copy, const fs::path& root) {
  const std::string architecture = architecture_of(target);
  const Repository repository(release_of(target), architecture, copy);
  for (const std::string& package : packages) {
    if (repository.index().offers(package)) {
      continue;
    }
    if (architecture != kHostArchitecture &&
        Repository(release_of(target), kHostArchitecture, copy).index().offers(package)) {
      throw NoPackages{fmt::format("Debian has no {} for {}", package, architecture)};
    }
    throw Error("Debian has no package named '{}'; correct `packages` in archmatrix.toml", package);
  }
  for (const std::string& package : optional) {
    if (repository.index().offers(package)) {
      packages.push_back(package);
    } else {
      note_missing(root, package, fmt::format("Debian has no {} for {}", package, architecture));
    }
  }
  repository.unpack(with_libraries(repository.index(), with_mpi_launchers(packages)), root);
}

// A target without an architecture of its own can still use packages that hold no machine code.
void unpack_portable(const Target& target, const Strings& packages, const Strings& headers,
                     const fs::path& copy, const fs::path& root) {
  const Repository repository(release_of(target), kHostArchitecture, copy);
  for (const std::string& package : packages) {
    if (!repository.index().offers(package) ||
        repository.index().field(package, "Architecture") != "all") {
      throw NoPackages{fmt::format(
          "Debian builds no packages for {0}, so there is no {1}; to use your own build of it, set "
          "`prefix` under [target.{0}] in archmatrix.toml",
          target.base_name(), package)};
    }
  }
  repository.unpack(headers, root);
  remove_tree(root / "usr/lib");
  repository.unpack(packages, root);
}

// What is asked of Debian for one target.
struct Order {
  Strings required;
  Strings optional;
  MissingPackages missing;
};

Order order_for(const Target& target, const Strings& packages, const Strings& optional) {
  const bool has_packages = !architecture_of(target).empty();
  Order order{has_packages || target.compiler.prefix.empty() ? packages : Strings{}, {}, {}};
  for (const std::string& entry : optional) {
    const Strings parts = words(entry);
    const std::string& package = parts.front();
    Strings only_on(parts.begin() + 1, parts.end());
    if (!has_packages && !contains(kUniversalHeaders, package)) {
      order.missing[package] =
          "Debian builds no packages for this target, so there is no " + package;
    } else if (!only_on.empty() && !contains(only_on, target.name)) {
      std::erase_if(only_on, [&](const std::string& name) {
        return mentions(name, "@") &&
               contains({parts.begin() + 1, parts.end()}, words(name, "@").at(0));
      });
      order.missing[package] =
          fmt::format("archmatrix.toml asks for {} only on {}", package, join(only_on, ", "));
    } else {
      order.optional.push_back(package);
    }
  }
  return order;
}

void unpack_order(const Target& target, const Order& order, const fs::path& copy,
                  const fs::path& root) {
  if (order.required.empty() && order.optional.empty()) {
    return;
  }
  if (architecture_of(target).empty()) {
    unpack_portable(target, order.required, order.optional, copy, root);
  } else {
    unpack_for_architecture(target, order.required, order.optional, copy, root);
  }
}

fs::path unpacked_sysroot(const Target& target, const Order& order) {
  const std::string architecture = architecture_of(target);
  Strings identity{release_of(target).name, join(with_mpi_launchers(order.required), " "),
                   join(order.optional, " ")};
  for (const auto& [package, reason] : order.missing) {
    identity.push_back(reason);
  }
  const std::string name =
      fmt::format("sysroots/{}-{}", architecture.empty() ? "all" : file_name_for(architecture),
                  digest(identity));
  return cached_folder(name, [&](const fs::path& root) {
    unpack_order(target, order, {}, root);
    for (const auto& [package, reason] : order.missing) {
      note_missing(root, package, reason);
    }
    settle_sysroot(root);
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
    return cached_folder("sysroots/empty", settle_sysroot);
  }
  Order order = order_for(target, packages, optional);
  try {
    return unpacked_sysroot(target, order);
  } catch (const Error& error) {
    if (order.optional.empty()) {
      throw;
    }
    // This is another folder of the cache, so the next run tries for the full one again.
    for (const std::string& package : std::exchange(order.optional, {})) {
      order.missing[package] = fmt::format("{} could not be fetched; is the network down? ({})",
                                           package, lines(error.what()).at(0));
    }
    return unpacked_sysroot(target, order);
  }
}

void copy_packages(const Target& target, const Strings& packages, const Strings& optional,
                   const fs::path& mirror) {
  try {
    unpack_order(target, order_for(target, packages, optional), mirror, TemporaryFolder().path());
  } catch (const NoPackages&) {
    // A run skips this target.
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
