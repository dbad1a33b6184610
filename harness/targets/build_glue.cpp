#include "harness/targets/build_glue.h"

#include "harness/support/cache.h"
#include "harness/support/error.h"
#include "harness/support/places.h"
#include "harness/targets/compiler_wrappers.h"
#include "harness/targets/sysroot.h"

namespace archmatrix {
namespace {

fs::path cmake_toolchain_file(const Toolchain& toolchain) {
  return toolchain.folder / "toolchain.cmake";
}

std::string cmake_settings(const Toolchain& toolchain) {
  const Target& target = toolchain.target;
  Strings roots(toolchain.prefixes.begin(), toolchain.prefixes.end());
  roots.push_back(toolchain.sysroot / "usr");
  if (target.is_emulated()) {
    append(roots, {toolchain.sysroot, home_folder() / "toolchains/packages", header_only_sysroot(),
                   target.libraries.parent_path(), cache_folder() / "work"});
  }
  const std::pair<const char*, std::string> settings[] = {
      {"BIN", toolchain.folder / "bin"},
      {"HOME", home_folder()},
      {"ROOTS", join(roots, ";")},
      {"TARGET", target.name},
      {"MACHINE", target.is_emulated() ? target.machine : ""},
      {"LIBRARIES", target.libraries},
      {"MULTIARCH", target.multiarch()}};
  std::string text;
  for (const auto& [name, value] : settings) {
    text += fmt::format("set(ARCHMATRIX_{} {})\n", name, cmake_quote(value));
  }
  return text + "include(\"${ARCHMATRIX_HOME}/toolchains/toolchain.cmake\")\n";
}

std::string meson_family(const Target& target) {
  const std::string& machine = target.machine;
  if (machine.starts_with("arm")) {
    return "arm";
  }
  if (machine.starts_with("ppc64")) {
    return "ppc64";
  }
  return machine.starts_with("i") && machine.ends_with("86") ? "x86" : machine;
}

constexpr const char* kMesonMachine = R"([binaries]
c = 'cc'
cpp = 'c++'
ar = 'ar'
strip = 'strip'
pkgconfig = 'pkg-config'
cmake = 'cmake'

[properties]
needs_exe_wrapper = false

[host_machine]
system = 'linux'
cpu_family = '{}'
cpu = '{}'
endian = '{}'
)";

}  // namespace

std::string cmake_quote(const std::string& text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '\\' || letter == '"' || letter == '$') {
      quoted += '\\';
    }
    quoted += letter == '\r' ? "\\r" : std::string(1, letter);
  }
  return quoted + "\"";
}

GeneratedFiles build_glue(const Toolchain& toolchain) {
  const Target& target = toolchain.target;
  return {
      {cmake_toolchain_file(toolchain).filename(), cmake_settings(toolchain)},
      {meson_machine_file(toolchain).filename(),
       fmt::format(kMesonMachine, meson_family(target), target.machine, target.traits.byte_order)}};
}

void add_build_glue(const Toolchain& toolchain, Environment& environment) {
  // In the environment, it also reaches the builds that a build or a test starts.
  environment["CMAKE_TOOLCHAIN_FILE"] = cmake_toolchain_file(toolchain);
  Strings folders;
  for (const fs::path& folder : library_folders(toolchain)) {
    folders.push_back(folder / "pkgconfig");
  }
  folders.push_back(toolchain.sysroot / "usr/share/pkgconfig");
  if (toolchain.target.is_emulated()) {
    folders.push_back(header_only_sysroot() / "usr/share/pkgconfig");
    environment["PKG_CONFIG_LIBDIR"] = join(folders, ":");
  } else {
    append(folders, words(environment["PKG_CONFIG_PATH"], ":"));
    environment["PKG_CONFIG_PATH"] = join(folders, ":");
  }
}

}  // namespace archmatrix
