#include "harness/toolchain/private_apt.h"

#include "harness/support/cache.h"
#include "harness/support/error.h"
#include "harness/support/pattern.h"

namespace archmatrix {
namespace {

// The system's hooks would clean or refresh the system's own state.
constexpr const char* kConfiguration = R"(
APT::Architecture "{architecture}";
#clear APT::Architectures;
APT::Architectures {{ "{architecture}"; }};
APT::Install-Recommends "false";
APT::Sandbox::User "root";
Acquire::Languages "none";
Dir::State "{state}";
Dir::State::lists "{state}/lists";
Dir::State::status "{state}/status";
Dir::Cache "{state}";
Dir::Cache::pkgcache "pkgcache.bin";
Dir::Cache::srcpkgcache "";
Dir::Log "{state}";
Dir::Etc::SourceList "{state}/sources.list";
Dir::Etc::SourceParts "{state}/none";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
)";

// The system's sources for its own release, which leaves out vendors that serve one architecture.
std::string release_sources() {
  const auto codename =
      Pattern("^VERSION_CODENAME=\"?([a-z]+)").match(read_file("/etc/os-release"));
  const std::string listing =
      run_checked({.arguments = {"apt-get", "indextargets", "--no-release-info", "--format",
                                 "$(REPO_URI) $(RELEASE) $(COMPONENT)", "Created-By: Packages"},
                   .with_errors = false},
                  "read the system's package sources");
  Strings sources;
  for (const std::string& source : lines(listing)) {
    const Strings parts = words(source);
    if (codename && parts.size() == 3 &&
        (parts[1].starts_with((*codename)[1]) || mentions(parts[1], "stable"))) {
      add_once(sources, "deb " + source);
      add_once(sources, "deb-src " + source);
    }
  }
  return join(sources, "\n") + "\n";
}

bool comes_with_compiler(const std::string& package) {
  static const Pattern names(
      R"(^(libc6|libc-|linux-libc-dev|libgcc|libstdc\+\+|lib(a|l|t|ub|hwa)san[0-9]|libcc1|)"
      R"(libbinutils|libperl|libgfortran-.*-dev|libatomic1$|libgomp1$))");
  return names.found_in(package);
}

}  // namespace

std::string host_debian_architecture() {
  return trim(run_checked({.arguments = {"dpkg", "--print-architecture"}},
                          "learn this machine's Debian architecture"));
}

PrivateApt::PrivateApt(const std::string& architecture)
    : architecture_(architecture),
      entry_("apt/" + file_name_for(architecture)),
      state_(entry_.folder()) {
  const fs::path stamp = state_ / "updated";
  if (!fs::exists(stamp) ||
      fs::file_time_type::clock::now() - fs::last_write_time(stamp) > std::chrono::hours(24)) {
    update();
    write_file(stamp, "");
  }
}

void PrivateApt::update() const {
  for (const char* folder : {"lists/partial", "archives/partial", "none"}) {
    fs::create_directories(state_ / folder);
  }
  write_file(state_ / "status", "");
  write_file(state_ / "sources.list", release_sources());
  write_file(state_ / "apt.conf", fmt::format(kConfiguration, fmt::arg("state", state_.string()),
                                              fmt::arg("architecture", architecture_)));
  // The exit status says little: 0 for an architecture that is not served, 100 for one bad source.
  const ProcessResult ran = run(command("apt-get", {"update"}));
  if (!offers("libc6")) {
    throw Error("cannot get Debian's package list for {}:\n{}", architecture_,
                last_lines(ran.output, 6));
  }
}

Command PrivateApt::command(const std::string& tool, const Strings& arguments) const {
  Command apt{.arguments = {tool, "--quiet", "--config-file", state_ / "apt.conf"}};
  append(apt.arguments, arguments);
  apt.environment["LC_ALL"] = "C";
  return apt;
}

std::string PrivateApt::record_of(const std::string& package) const {
  return run(command("apt-cache", {"show", "--no-all-versions", package})).output;
}

bool PrivateApt::offers(const std::string& package) const {
  return Pattern(Pattern::exactly("Package: " + package)).found_in(record_of(package));
}

bool PrivateApt::is_architecture_independent(const std::string& package) const {
  return mentions(record_of(package), "\nArchitecture: all\n");
}

Strings PrivateApt::with_dependencies(const Strings& packages) const {
  Strings install{"install", "--simulate"};
  append(install, packages);
  const std::string plan =
      run_checked(command("apt-get", install),
                  fmt::format("find {} for {}", join(packages, ", "), architecture_));
  Strings show{"show", "--no-all-versions"};
  for (const std::string& line : lines(plan)) {
    if (line.starts_with("Inst ")) {
      show.push_back(words(line).at(1));
    }
  }
  // Development packages also depend on compilers, interpreters and servers.
  const Pattern library_section("^Section: (.*/)?(libs|libdevel|oldlibs)$");
  Strings needed;
  std::string package;
  for (const std::string& line : lines(run_checked(command("apt-cache", show), "read packages"))) {
    if (line.starts_with("Package: ")) {
      package = words(line).at(1);
    } else if (!comes_with_compiler(package) &&
               (contains(packages, package) || package.ends_with("-dev") ||
                library_section.found_in(line))) {
      add_once(needed, package);
    }
  }
  return needed;
}

void PrivateApt::unpack(const Strings& packages, const fs::path& folder) const {
  if (packages.empty()) {
    return;
  }
  const TemporaryFolder downloads;
  Command download = command("apt-get", {"download"});
  append(download.arguments, packages);
  download.folder = downloads.path();
  run_checked(download, fmt::format("download {} for {}", join(packages, ", "), architecture_));
  for (const fs::path& archive : entries_of(downloads.path())) {
    run_checked({.arguments = {"dpkg-deb", "--extract", archive, folder}}, "unpack a package");
  }
}

void PrivateApt::unpack_source(const std::string& package, const fs::path& folder) const {
  const TemporaryFolder downloads;
  Command download = command("apt-get", {"source", "--download-only", package});
  download.folder = downloads.path();
  run_checked(download, "download the source package " + package);
  for (const fs::path& archive : entries_of(downloads.path())) {
    if (mentions(archive.filename().native(), ".orig.tar.") && archive.extension() != ".asc") {
      run_checked({.arguments = {"tar", "--extract", "--no-same-owner", "--strip-components=1",
                                 "--file", archive, "--directory", folder}},
                  "unpack a source package");
    }
  }
}

}  // namespace archmatrix
