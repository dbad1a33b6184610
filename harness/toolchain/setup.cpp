#include "harness/toolchain/setup.h"

#include "harness/support/error.h"
#include "harness/support/process.h"
#include "harness/toolchain/private_apt.h"
#include "harness/toolchain/tools.h"

namespace archmatrix {
namespace {

// Its installation would register every emulator with the kernel, so it is only unpacked.
constexpr const char* kEmulatorPackage = "qemu-user-static";

Strings missing_packages(const std::vector<Target>& targets) {
  Strings wanted{"cmake",   "ninja-build", "make",         "git",
                 "pkgconf", "googletest",  "libboost-dev", "gdb-multiarch"};
  for (const Target& target : targets) {
    for (const std::string& package : target.compiler.tools) {
      add_once(wanted, package);
    }
  }
  Strings query{"dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\n"};
  append(query, wanted);
  const Strings states = lines(run({.arguments = query, .with_errors = false}).output);
  std::erase_if(wanted,
                [&](const std::string& name) { return contains(states, name + " installed"); });
  return wanted;
}

Strings missing_emulators(const std::vector<Target>& targets) {
  Strings missing;
  for (const Target& target : targets) {
    if (target.executor.is_emulated() && !find_emulator(target.executor.emulator)) {
      add_once(missing, target.executor.emulator);
    }
  }
  return missing;
}

int apt_as_root(const Strings& arguments) {
  Strings command{"env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "--quiet", "--yes"};
  append(command, arguments);
  if (geteuid() != 0) {
    if (!find_program("sudo")) {
      throw Error("installing needs root, and there is no sudo; have root run: {}",
                  shell_line(command));
    }
    command.insert(command.begin(), "sudo");
  }
  return run_attached({.arguments = command});
}

void refuse_removals(const Strings& install) {
  Command simulation{.arguments = {"apt-get", "--simulate"}};
  append(simulation.arguments, install);
  simulation.environment["LC_ALL"] = "C";
  Strings removed;
  for (const std::string& line : lines(run_checked(simulation, "plan the installation"))) {
    if (line.starts_with("Remv ")) {
      removed.push_back(words(line).at(1));
    }
  }
  if (!removed.empty()) {
    throw Error(
        "installing would remove {}, so nothing was installed. Remove that yourself if you "
        "can do without it (gcc-12-multilib does the work of gcc-multilib, and does not "
        "conflict), or use `-t lenses`, which needs no cross compiler.",
        join(removed, ", "));
  }
}

void install_packages(const Strings& packages) {
  // One unreachable source fails the update, though the others may hold all that we need.
  apt_as_root({"update"});
  Strings install{"install", "--no-install-recommends"};
  append(install, packages);
  refuse_removals(install);
  append(install, {"--no-remove", "-o", "DPkg::Lock::Timeout=600"});
  if (apt_as_root(install) != 0) {
    throw Error("apt-get could not install {}", join(packages, " "));
  }
}

void unpack_emulators(const Strings& names, const fs::path& folder) {
  const TemporaryFolder scratch;
  PrivateApt(host_debian_architecture()).unpack({kEmulatorPackage}, scratch.path());
  fs::create_directories(folder);
  for (const std::string& name : names) {
    const fs::path unpacked = scratch.path() / "usr/bin" / name;
    if (mentions(name, "/") || !fs::exists(unpacked)) {
      throw Error("{} does not hold the emulator {}; install it yourself", kEmulatorPackage, name);
    }
    const fs::path draft = folder / (name + ".draft");
    fs::copy_file(unpacked, draft, fs::copy_options::overwrite_existing);
    fs::rename(draft, folder / name);
  }
}

}  // namespace

void set_up(const TargetTable& table, std::vector<Target> targets, bool dry_run) {
  for (const Target& target : std::vector(targets)) {
    if (!target.twin.empty()) {
      targets.push_back(table.named(target.twin));
    }
  }
  if (!find_program("apt-get")) {
    throw Error(
        "setup needs Debian's apt-get; elsewhere, name your compilers and emulators in "
        "archmatrix.toml");
  }
  const Strings packages = missing_packages(targets);
  const Strings emulators = missing_emulators(targets);
  const fs::path folder = emulator_folder(geteuid() == 0);
  if (packages.empty() && emulators.empty()) {
    fmt::print("Everything that these targets need is installed.\n");
  }
  if (!packages.empty()) {
    fmt::print("To install with apt-get{}: {}\n", geteuid() == 0 ? "" : " (through sudo)",
               join(packages, " "));
  }
  if (!emulators.empty()) {
    fmt::print("To unpack from {} into {}: {}\n", kEmulatorPackage, folder.string(),
               join(emulators, " "));
  }
  std::fflush(stdout);
  if (dry_run) {
    return;
  }
  if (!packages.empty()) {
    install_packages(packages);
  }
  if (!emulators.empty()) {
    unpack_emulators(emulators, folder);
  }
  for (const Target& target : targets) {
    find_tools(target);
  }
}

}  // namespace archmatrix
