#include "harness/toolchain/compiler_wrappers.h"

#include "harness/support/cache.h"
#include "harness/support/error.h"
#include "harness/support/pattern.h"
#include "harness/support/places.h"
#include "harness/toolchain/guest_runtime.h"
#include "harness/toolchain/memory_model.h"
#include "harness/toolchain/sysroot.h"
#include "runtime/protocol/helper.h"
#include "runtime/protocol/variables.h"

namespace archmatrix {
namespace {

// -O0 would hide contraction and aliasing bugs. These come first, so the project's choices win.
constexpr const char* kDefaultOptimisation = "-O2";
constexpr const char* kDefaultDebugFlag = "-g1";

Strings leading_flags(const Toolchain& toolchain) {
  Strings flags = toolchain.tools.flags;
  if (!toolchain.tools.is_clang()) {
    // Resolving each header's path takes three in four of the calls that the watcher must hear.
    flags.emplace_back("-fno-canonical-system-headers");
  }
  if (toolchain.target.compiler.is_lens()) {
    // By this a link knows the objects that had the flags.
    flags.emplace_back("-frecord-gcc-switches");
  }
  if (toolchain.target.compiler.is_cross) {
    // Debian's cross compilers would search the host's /usr/include.
    flags.push_back("--sysroot=" + toolchain.sysroot.string());
  }
  return flags;
}

Strings header_flags(const Toolchain& toolchain) {
  std::vector<fs::path> folders;
  for (const fs::path& prefix : toolchain.prefixes) {
    folders.push_back(prefix / "include");
  }
  folders.push_back(toolchain.sysroot / "usr/include");
  for (const fs::path& folder : entries_of(toolchain.sysroot / "usr/include")) {
    if (mentions(folder.filename().native(), "-linux-")) {
      folders.push_back(folder);
    }
  }
  if (toolchain.target.compiler.is_cross) {
    folders.push_back(header_only_sysroot() / "usr/include");
  }
  Strings flags;
  for (const fs::path& folder : folders) {
    if (fs::exists(folder)) {
      append(flags, {"-idirafter", folder});
    }
  }
  return flags;
}

Strings library_flags(const Toolchain& toolchain) {
  Strings flags;
  for (const fs::path& folder : library_folders(toolchain)) {
    // An old-style run path also serves the libraries that those libraries need.
    append(flags, {"-L" + folder.string(), "-Xlinker", "-rpath", "-Xlinker", folder});
  }
  // With a sysroot, the linker would miss the libraries that a shared library needs.
  if (toolchain.target.compiler.is_cross) {
    append(flags, {"-Xlinker", "-rpath-link", "-Xlinker", toolchain.tools.libraries});
  }
  if (!toolchain.target.compiler.prefix.empty() ||
      !entries_of(toolchain.sysroot / "usr/lib").empty()) {
    flags.emplace_back("-Wl,--disable-new-dtags");
  }
  return flags;
}

std::string recipe_for(const Toolchain& toolchain, const fs::path& compiler,
                       const fs::path& runtime) {
  using enum protocol::RecipeEntry;
  std::string recipe;
  const auto add = [&](protocol::RecipeEntry kind, const Strings& entries) {
    for (const std::string& entry : entries) {
      recipe += static_cast<char>(kind) + entry + '\0';
    }
  };
  add(kEnvironment, {fmt::format("{}=", protocol::kProfileVariable)});
  for (const fs::path& prefix : toolchain.prefixes) {
    // Clang does not look for a precompiled header by itself.
    if (!toolchain.tools.is_clang() && is_inside(prefix, cache_folder()) &&
        fs::exists(prefix / "include/gtest")) {
      add(kPrecompiled, {CacheEntry("precompiled" / prefix.filename()).folder()});
    }
  }
  add(kExcluded, memory_model_exclusions(toolchain.target));
  add(kCommand, {compiler, kDefaultDebugFlag});
  add(kDefault, {kDefaultOptimisation});
  add(kCommand, leading_flags(toolchain));
  add(kAlways, header_flags(toolchain));
  add(kLinking, library_flags(toolchain));
  add(kDynamic, toolchain.tools.loader_flags);
  add(kAlways, memory_model_overrides(toolchain.target));
  add(kAlways, toolchain.target.compiler.trial_flags);
  add(kProgram, toolchain.target.compiler.link_flags);
  add(kLinking, toolchain.target.compiler.trial_link_flags);
  if (toolchain.target.compiler.is_lens()) {
    add(kLensMark, {"-Xlinker", toolchain.folder / "lens-mark.o"});
  }
  add(kBeforeStatic, {shell_line(static_runtime_command(toolchain.tools, runtime))});
  add(kStatic, static_runtime_arguments(runtime));
  return recipe;
}

}  // namespace

std::string with_default_flags(const std::string& log) {
  static const Pattern call(
      R"re(^(libtool: [a-z]+: +|: && )?("[^"]*/bin/|[^ ]*/toolchains/[^ ]*/bin/)?(cc|gcc|c\+\+|g\+\+)"? )re");
  Strings shown = fields(log, "\n");
  for (std::string& line : shown) {
    if (const std::optional<Strings> match = call.match(line)) {
      line.insert(match->front().size(),
                  fmt::format("{} {} ", kDefaultDebugFlag, kDefaultOptimisation));
    }
  }
  return join(shown, "\n");
}

std::vector<fs::path> library_folders(const Toolchain& toolchain) {
  std::vector<fs::path> folders;
  std::vector<fs::path> prefixes = toolchain.prefixes;
  prefixes.push_back(toolchain.sysroot / "usr");
  for (const fs::path& prefix : prefixes) {
    const std::vector<fs::path> entries = entries_of(prefix / "lib");
    std::copy_if(
        entries.begin(), entries.end(), std::back_inserter(folders),
        [](const fs::path& entry) { return mentions(entry.filename().native(), "-linux-"); });
    if (!entries.empty()) {
      folders.push_back(prefix / "lib");
    }
  }
  return folders;
}

GeneratedFiles compiler_recipes(const Toolchain& toolchain, const fs::path& runtime) {
  const std::string suffix = protocol::kRecipeSuffix;
  return {{"bin/cc" + suffix, recipe_for(toolchain, toolchain.tools.cc, runtime)},
          {"bin/c++" + suffix, recipe_for(toolchain, toolchain.tools.cxx, runtime)}};
}

void install_compiler_wrappers(const Toolchain& toolchain) {
  const fs::path bin = toolchain.folder / "bin";
  fs::copy_file(helper_program(), toolchain.cc());
  fs::create_hard_link(toolchain.cc(), toolchain.cxx());
  fs::create_symlink("cc", bin / "gcc");
  fs::create_symlink("c++", bin / "g++");
  if (toolchain.tools.is_clang()) {
    fs::create_symlink("cc", bin / "clang");
    fs::create_symlink("c++", bin / "clang++");
  }
  if (toolchain.target.compiler.is_lens()) {
    run_checked(
        {{find_binary_tool(toolchain.target, toolchain.tools, "as").value_or("as"),
          home_folder() / "toolchains/lens-mark.s", "-o", toolchain.folder / "lens-mark.o"}},
        "assemble a note");
  }
  // Not `as` and `ld`: a compiler for the host would pick them up.
  for (const std::string tool : {"ar", "nm", "objcopy", "objdump", "ranlib", "readelf", "size",
                                 "strip", "gcc-ar", "gcc-nm", "gcc-ranlib", "gcov"}) {
    const bool is_hosts = toolchain.target.compiler.triple.empty() && toolchain.tools.root.empty();
    if (const auto program =
            is_hosts ? std::nullopt : find_binary_tool(toolchain.target, toolchain.tools, tool)) {
      fs::create_symlink(*program, bin / tool);
    }
  }
}

}  // namespace archmatrix
