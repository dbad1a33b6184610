#include "harness/toolchain/build_glue.h"

#include "harness/support/cache.h"
#include "harness/support/error.h"
#include "harness/support/places.h"
#include "harness/toolchain/compiler_wrappers.h"
#include "harness/toolchain/sysroot.h"

namespace archmatrix {
namespace {

fs::path cmake_toolchain_file(const Toolchain& toolchain) {
  return toolchain.folder / "toolchain.cmake";
}

// The compilers that a wrapper stands for: the target's own, and this machine's usual ones.
Strings same_compilers(const Toolchain& toolchain) {
  Strings compilers{fs::canonical(toolchain.tools.cc), fs::canonical(toolchain.tools.cxx)};
  for (const char* usual : {"gcc", "g++"}) {
    if (const std::optional<fs::path> compiler = find_compiler(usual)) {
      compilers.push_back(fs::canonical(*compiler));
    }
  }
  return compilers;
}

std::string cmake_settings(const Toolchain& toolchain) {
  const Target& target = toolchain.target;
  Strings roots(toolchain.prefixes.begin(), toolchain.prefixes.end());
  roots.push_back(toolchain.sysroot / "usr");
  if (target.compiler.is_cross) {
    append(roots, {toolchain.sysroot, home_folder() / "toolchains/packages", header_only_sysroot(),
                   toolchain.tools.libraries.parent_path(), cache_folder() / "work"});
  }
  const std::pair<const char*, std::string> settings[] = {
      {"BIN", toolchain.folder / "bin"},
      {"HOME", home_folder()},
      {"ROOTS", join(roots, ";")},
      {"TARGET", target.base_name()},
      {"MACHINE", target.compiler.is_cross ? target.machine : ""},
      {"HAS_OWN_CODE", target.compiler.has_own_code() ? "TRUE" : "FALSE"},
      {"COMPILERS", join(same_compilers(toolchain), ";")},
      {"LIBRARIES", toolchain.tools.libraries},
      {"MULTIARCH", target.compiler.multiarch()}};
  std::string text;
  for (const auto& [name, value] : settings) {
    text += fmt::format("set(ARCHMATRIX_{} {})\n", name, cmake_quote(value));
  }
  return text + "include(\"${ARCHMATRIX_HOME}/toolchains/toolchain.cmake\")\n";
}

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
  GeneratedFiles files{{cmake_toolchain_file(toolchain).filename(), cmake_settings(toolchain)}};
  if (find_program("meson")) {
    const fs::path folder = home_folder() / "toolchains/meson";
    files["bin/meson"] = read_file(folder / "meson");
    files["python/sitecustomize.py"] = read_file(folder / "sitecustomize.py");
    // As a file, this keeps Python from writing to the toolchain.
    files["python/__pycache__"] = "";
  }
  return files;
}

Environment meson_variables(const Toolchain& toolchain, Environment environment) {
  Strings folders{toolchain.folder / "python"};
  append(folders, words(environment["PYTHONPATH"], ":"));
  return {{"PYTHONPATH", join(folders, ":")}};
}

void add_build_glue(const Toolchain& toolchain, Environment& environment) {
  environment["ARCHMATRIX_BYTE_ORDER"] = toolchain.target.traits.byte_order;
  if (const auto own = environment.find("CMAKE_TOOLCHAIN_FILE");
      own != environment.end() && !is_inside(own->second, cache_folder())) {
    environment["ARCHMATRIX_USER_TOOLCHAIN_FILE"] = own->second;
  }
  // In the environment, it also reaches the builds that a build or a test starts.
  environment["CMAKE_TOOLCHAIN_FILE"] = cmake_toolchain_file(toolchain);
  Strings folders;
  for (const fs::path& folder : library_folders(toolchain)) {
    folders.push_back(folder / "pkgconfig");
  }
  folders.push_back(toolchain.sysroot / "usr/share/pkgconfig");
  if (toolchain.target.compiler.is_cross) {
    folders.push_back(header_only_sysroot() / "usr/share/pkgconfig");
    environment["PKG_CONFIG_LIBDIR"] = join(folders, ":");
  } else {
    append(folders, words(environment["PKG_CONFIG_PATH"], ":"));
    environment["PKG_CONFIG_PATH"] = join(folders, ":");
  }
}

}  // namespace archmatrix
