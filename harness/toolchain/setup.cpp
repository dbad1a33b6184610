#include "harness/toolchain/setup.h"

#include <sys/utsname.h>

#include <thread>

#include "harness/debian/bundles.h"
#include "harness/debian/host.h"
#include "harness/support/error.h"
#include "harness/support/parallel.h"
#include "harness/support/places.h"
#include "harness/toolchain/sysroot.h"

namespace archmatrix {
namespace {

using BundlesByRelease = std::map<std::string, std::vector<Bundle>>;

std::vector<Target> with_twins(const TargetTable& table, std::vector<Target> targets) {
  for (const Target& target : std::vector(targets)) {
    if (!target.twin.empty()) {
      targets.push_back(table.named(target.twin + target.suffix()));
    }
  }
  return targets;
}

BundlesByRelease wanted_bundles(const std::vector<Target>& targets, bool only_missing) {
  BundlesByRelease wanted;
  const auto want = [&](const Bundle& bundle) {
    std::vector<Bundle>& list = wanted[bundle.release];
    if (std::none_of(list.begin(), list.end(),
                     [&](const Bundle& other) { return other.packages == bundle.packages; })) {
      list.push_back(bundle);
    }
  };
  for (const Target& target : targets) {
    for (const Bundle& bundle : bundles_for(target)) {
      if (!only_missing || !root_of(bundle)) {
        want(bundle);
      }
    }
  }
  for (const Bundle& tool : tool_bundles()) {
    if (tool.name != "qemu" && (!only_missing || !root_of_tool(tool))) {
      want(tool);
    }
  }
  return wanted;
}

void say(const std::string& line) {
  fmt::print("{}\n", printable(line));
  std::fflush(stdout);
}

void download(const std::string& release, const Repository& repository,
              const std::vector<Bundle>& bundles) {
  constexpr uintmax_t kMegabyte = 1000000;
  constexpr uintmax_t kSteps = 10;
  Strings packages;
  for (const Bundle& bundle : bundles) {
    for (const std::string& package : packages_of(bundle, repository)) {
      add_once(packages, package);
    }
  }
  const uintmax_t total = std::max<uintmax_t>(repository.size_of(packages), 1);
  say(fmt::format("Downloading {} packages of Debian {}, {} MB", packages.size(), release,
                  total / kMegabyte));
  uintmax_t told = 0;
  repository.fetch(packages, [&](uintmax_t done) {
    if (done * kSteps / total > told) {
      told = done * kSteps / total;
      say(fmt::format("  {} of {} MB", done / kMegabyte, total / kMegabyte));
    }
  });
}

void install(const Repository& repository, const std::vector<Bundle>& bundles) {
  share_among(std::thread::hardware_concurrency(), bundles.size(), [&](size_t at) {
    say(fmt::format("Unpacking {} ({} of {})", bundles[at].name, at + 1, bundles.size()));
    install_bundle(bundles[at], repository);
  });
}

}  // namespace

void set_up(const TargetTable& table, const std::vector<Target>& chosen, bool dry_run) {
  const std::vector<Target> targets = with_twins(table, chosen);
  const BundlesByRelease missing = wanted_bundles(targets, true);
  if (missing.empty()) {
    say("Everything that these targets need is installed.");
  }
  for (const auto& [release, bundles] : missing) {
    Strings names;
    for (const Bundle& bundle : bundles) {
      append(names, bundle.packages);
    }
    say(fmt::format("To unpack from Debian {} into {}: {}", release,
                    bundle_folders().front().string(), join(names, " ")));
  }
  if (dry_run) {
    return;
  }
  if (utsname system{};
      !missing.empty() && uname(&system) == 0 && std::string_view(system.machine) != "x86_64") {
    throw Error(
        "setup fetches programs for x86-64, and this machine is {}; install those packages "
        "yourself",
        system.machine);
  }
  for (const auto& [release, bundles] : missing) {
    const Repository repository(release_named(release), kHostArchitecture);
    download(release, repository, bundles);
    install(repository, bundles);
  }
  extend_search_path();
  for (const Target& target : targets) {
    find_tools(target);
  }
}

void fill_mirror(const TargetTable& table, const std::vector<Target>& chosen, const Needs& needs,
                 const fs::path& folder) {
  std::vector<Target> targets = with_twins(table, chosen);
  for (Target& target : targets) {
    // The other machine may have no compiler of its own.
    target.compiler.named_toolchain = target.compiler.toolchain();
    copy_packages(target, needs.packages, needs.optional_packages, folder);
  }
  for (const auto& [release, bundles] : wanted_bundles(targets, false)) {
    download(release, Repository(release_named(release), kHostArchitecture, folder), bundles);
  }
  say(fmt::format("{} can now serve as ARCHMATRIX_MIRROR.", folder.string()));
}

}  // namespace archmatrix
