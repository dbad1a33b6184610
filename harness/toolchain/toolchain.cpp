#include "harness/toolchain/toolchain.h"

#include "harness/debian/bundles.h"
#include "harness/support/cache.h"
#include "harness/support/error.h"
#include "harness/support/file_state.h"
#include "harness/support/places.h"
#include "harness/toolchain/build_glue.h"
#include "harness/toolchain/compiler_wrappers.h"
#include "harness/toolchain/guest_runtime.h"
#include "harness/toolchain/mpi.h"
#include "harness/toolchain/probe.h"
#include "harness/toolchain/sysroot.h"
#include "harness/toolchain/test_libraries.h"
#include "runtime/protocol/profile.h"
#include "runtime/protocol/variables.h"

namespace archmatrix {
namespace {

fs::path launcher() {
  return home_folder() / "archmatrix-launch";
}

// QEMU looks here first for every absolute path, so it holds as little as it can.
void lay_out_root(const Toolchain& toolchain, const fs::path& runtime) {
  const fs::path root = toolchain.folder / "root";
  const fs::path& libc = toolchain.tools.libraries;
  // The host's cache would lead an i686 loader to the host's own 32-bit libc.
  write_file(root / "etc/ld.so.cache", "");
  fs::create_directory_symlink(runtime, root / "archmatrix");
  fs::create_directory(root / "lib");
  for (const fs::path& library : entries_of(libc)) {
    if (mentions(library.filename().native(), ".so")) {
      fs::create_symlink(library, root / "lib" / library.filename());
    }
  }
  // The loader looks here first, which spares it dozens of failed look-ups.
  if (!toolchain.target.compiler.triple.empty()) {
    fs::create_directory_symlink(libc, root / "lib" / toolchain.target.compiler.multiarch());
  }
  const fs::path lib64 = libc.parent_path() / "lib64";
  fs::create_directory_symlink(fs::exists(lib64) ? lib64 : libc, root / "lib64");
  fs::create_directories(root / "usr");
  for (const char* folder : {"usr/lib", "usr/share"}) {
    if (!entries_of(toolchain.sysroot / folder).empty()) {
      fs::create_directory_symlink(toolchain.sysroot / folder, root / folder);
    }
  }
}

std::string profile_text(const Toolchain& toolchain) {
  const Target& target = toolchain.target;
  std::string text;
  const auto add = [&](const char* key, const std::string& value) {
    text += fmt::format("{}={}\n", key, value);
  };
  add(protocol::kNameKey, target.name);
  add(protocol::kMachineKey, target.machine);
  add(protocol::kLauncherKey, launcher());
  add(protocol::kHostRuntimeKey, home_folder() / protocol::kRuntimeLibrary);
  add(protocol::kPageSizeKey, std::to_string(target.traits.page_size));
  add(protocol::kAddressBitsKey, std::to_string(target.traits.address_bits));
  if (target.compiler.is_lens()) {
    add(protocol::kLensKey, "1");
  }
  if (target.executor.is_emulated()) {
    add(protocol::kEmulatorKey, toolchain.tools.emulator);
    add(protocol::kCpuKey, target.executor.cpu);
    add(protocol::kRootKey, toolchain.folder / "root");
    add(protocol::kGuestRuntimeKey,
        toolchain.folder / "root/archmatrix" / protocol::kRuntimeLibrary);
    for (const std::string& argument : target.executor.emulator_arguments) {
      add(protocol::kEmulatorArgumentKey, argument);
    }
  }
  return text;
}

GeneratedFiles generated_files(const Toolchain& toolchain, const fs::path& runtime) {
  GeneratedFiles files{{"profile", profile_text(toolchain)}};
  files.merge(compiler_recipes(toolchain, runtime));
  files.merge(build_glue(toolchain));
  files.merge(mpi_commands(toolchain.sysroot));
  return files;
}

Toolchain assemble(Toolchain toolchain) {
  const fs::path runtime = guest_runtime(toolchain.target, toolchain.tools);
  Strings identity{toolchain.tools.compiler_identity(), file_identity(toolchain.tools.emulator),
                   file_digest(helper_program()), runtime, toolchain.tools.libraries};
  for (const auto& [path, text] : generated_files(toolchain, runtime)) {
    identity.push_back(text);
  }
  const std::string name = fmt::format("toolchains/{}-{}", toolchain.target.name, digest(identity));
  toolchain.folder = cached_folder(name, [&](const fs::path& folder) {
    toolchain.folder = folder;
    if (toolchain.target.executor.is_emulated()) {
      lay_out_root(toolchain, runtime);
    }
    for (const auto& [path, text] : generated_files(toolchain, runtime)) {
      write_file(folder / path, text);
      if (text.starts_with("#!")) {
        fs::permissions(folder / path, fs::perms(0755));
      }
    }
    install_compiler_wrappers(toolchain);
  });
  return toolchain;
}

// Settings of the user's shell that would pick other compilers or other tests than we report.
bool misleads(const std::string& variable, bool is_cross) {
  for (const char* prefix :
       {"CCACHE_", "CTEST_", "GTEST_", "CMAKE_GENERATOR", protocol::kLimitPrefix,
        protocol::kMissingPrefix, protocol::kJournalVariable, "MAKEFLAGS", "MAKELEVEL", "MFLAGS",
        "QEMU_"}) {
    if (variable.starts_with(prefix)) {
      return true;
    }
  }
  return is_cross && contains({"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH",
                               "LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "AR", "AS", "LD", "RANLIB"},
                              variable);
}

std::string variable_for(const char* prefix, const std::string& subject) {
  std::string name = prefix + join(fields(subject, "-.+"), "_");
  std::transform(name.begin(), name.end(), name.begin(), ::toupper);
  return name;
}

}  // namespace

Environment Toolchain::environment() const {
  Environment variables = current_environment();
  std::erase_if(variables,
                [&](const auto& entry) { return misleads(entry.first, target.compiler.is_cross); });
  variables["PATH"] = (folder / "bin").string() + ":" + variables["PATH"];
  variables["CC"] = "cc";
  variables["CXX"] = "c++";
  // A project's own ccache would take one target's wrapper for another's.
  variables["CCACHE_DISABLE"] = "1";
  variables[protocol::kTargetVariable] = target.base_name();
  variables[protocol::kCommandVariable] = fs::read_symlink("/proc/self/exe");
  for (const auto& [name, reason] : target.limits) {
    variables[variable_for(protocol::kLimitPrefix, name)] = reason;
  }
  for (const auto& [package, reason] : missing_packages(sysroot)) {
    variables[variable_for(protocol::kMissingPrefix, package)] = reason;
  }
  add_mpi_environment(sysroot, variables);
  add_build_glue(*this, variables);
  return variables;
}

Strings Toolchain::launch(const Strings& command, bool unprivileged) const {
  Strings arguments{launcher(), profile()};
  if (unprivileged) {
    arguments.emplace_back(protocol::kUnprivilegedOption);
  }
  arguments.emplace_back("--");
  append(arguments, command);
  return arguments;
}

Command Toolchain::command(const Strings& arguments, const fs::path& in_folder) const {
  return {.arguments = launch(arguments), .folder = in_folder, .environment = environment()};
}

Toolchain unchecked_toolchain(Target target) {
  target.compiler.trial_flags.clear();
  target.compiler.trial_link_flags.clear();
  return assemble({target, find_tools(target), {}, package_sysroot(target, {}, {}), {}, {}});
}

Toolchain prepare_toolchain(const Target& target, const Needs& needs) {
  const fs::path sysroot = package_sysroot(target, needs.packages, needs.optional_packages);
  const Toolchain bare = unchecked_toolchain(target);
  Toolchain full{target, bare.tools, {}, sysroot, {}, prove_traits(bare)};
  if (!target.compiler.prefix.empty()) {
    if (!fs::is_directory(target.compiler.prefix)) {
      throw Error("the prefix {} is not a folder", target.compiler.prefix.string());
    }
    full.prefixes.push_back(target.compiler.prefix);
  }
  if (const fs::path boost = root_of_tool(tool_bundle("boost")).value_or("/"); boost != "/") {
    full.prefixes.push_back(boost / "usr");
  }
  for (const std::string& library : needs.libraries) {
    full.prefixes.push_back(build_test_library(library, bare));
  }
  return assemble(full);
}

}  // namespace archmatrix
