#include "harness/toolchain/tools.h"

#include "harness/debian/bundles.h"
#include "harness/debian/relocate.h"
#include "harness/support/error.h"
#include "harness/support/places.h"
#include "harness/toolchain/memory_model.h"

namespace archmatrix {
namespace {

std::string prefixed(const CompilerChoice& compiler, const std::string& tool) {
  return compiler.triple.empty() ? tool : compiler.triple + "-" + tool;
}

// With no toolchain named, the host is tested as it is.
bool uses_hosts_compiler(const CompilerChoice& compiler) {
  return compiler.triple.empty() && !compiler.named_toolchain && find_compiler("gcc") &&
         find_compiler("g++");
}

bool needs_gcc(const CompilerChoice& compiler) {
  // Clang has no libraries of its own.
  return compiler.has_own_cc() ? !compiler.triple.empty() && mentions(compiler.cc, "clang") &&
                                     !fs::exists(compiler.libraries / "libc.so.6")
                               : !uses_hosts_compiler(compiler);
}

// GCC, and the target's `tools`. It may have no packages.
Bundle gcc_bundle(const CompilerChoice& compiler) {
  const ToolchainChoice& toolchain = compiler.toolchain();
  const std::string version = std::to_string(toolchain.gcc);
  const std::string ending =
      compiler.triple.empty() ? "" : "-" + replace_all(compiler.triple, "_", "-");
  Bundle bundle{file_name_for("gcc-" + version + ending), toolchain.release, {}};
  if (needs_gcc(compiler)) {
    bundle.packages.push_back("g++-" + version + ending);
  }
  for (const std::string& package : compiler.tools) {
    bundle.packages.push_back(replace_all(package, "{gcc}", version));
  }
  return bundle;
}

std::optional<Bundle> clang_bundle(const CompilerChoice& compiler) {
  if (!compiler.named_toolchain || compiler.named_toolchain->clang == 0) {
    return std::nullopt;
  }
  const ToolchainChoice& toolchain = *compiler.named_toolchain;
  const std::string name = fmt::format("clang-{}", toolchain.clang);
  // GCC's bundle has the libraries.
  return Bundle{name,
                toolchain.release,
                {name},
                {"binutils", "libc6-dev", fmt::format("libgcc-{}-dev", toolchain.gcc),
                 fmt::format("libobjc-{}-dev", toolchain.gcc),
                 fmt::format("libstdc++-{}-dev", toolchain.gcc)}};
}

std::optional<fs::path> program_in(const std::optional<fs::path>& root, const std::string& name) {
  return root && !root->empty() ? find_program(name, *root / "usr/bin") : std::nullopt;
}

// Debian's emulators are the tested ones, so their names mean them and not the host's.
bool is_debians_emulator(const std::string& name) {
  return !mentions(name, "/") && name.starts_with("qemu-") && name.ends_with("-static");
}

std::optional<fs::path> find_emulator(const std::string& name, const fs::path& root) {
  std::optional<fs::path> found = program_in(root_of(tool_bundle("qemu")), name);
  found = found ? found : find_program(name);
  // Version 0.1 unpacked emulators beside the bundles.
  for (const fs::path& folder : bundle_folders()) {
    found = found ? found : find_program(name, folder.parent_path() / "emulators");
  }
  return found ? found : program_in(root, name);
}

// A native program that a bundle's compiler builds needs that bundle's C library, which may be
// newer than the host's. The host's other libraries stay within reach.
void use_own_libc(Tools& tools) {
  append(tools.flags,
         {"--sysroot=" + tools.root.string(), "-B" + (tools.root / "usr/bin").string()});
  for (const fs::path folder :
       {"/usr/local/include", "/usr/include/x86_64-linux-gnu", "/usr/include"}) {
    if (fs::exists(folder)) {
      append(tools.flags, {"-idirafter", folder});
    }
  }
  tools.loader_flags = {"-Xlinker",
                        "--dynamic-linker=" + (tools.root / kHostLoader).string(),
                        "-Xlinker",
                        "-rpath",
                        "-Xlinker",
                        tools.root / kHostLibraries,
                        "-Wl,--disable-new-dtags",
                        "-L" + (tools.root / kHostLibraries).string(),
                        "-L/usr/lib/x86_64-linux-gnu",
                        "-L/usr/lib64"};
  // The linker would take the host's older libraries for those that a shared library needs.
  append(tools.loader_flags, {"-Xlinker", "-rpath-link", "-Xlinker", tools.root / kHostLibraries});
}

void add_flags(const Target& target, Tools& tools) {
  const CompilerChoice& compiler = target.compiler;
  if (tools.is_clang() && !compiler.triple.empty()) {
    tools.flags.push_back("--target=" + compiler.triple);
  }
  // QEMU lets an aarch64 load pass a store-release; toolchains/fence-stores puts that right.
  if (target.executor.is_emulated() && compiler.triple.starts_with("aarch64")) {
    append(tools.flags,
           {"-B" + copy_assembler("fence-stores", target, tools).string(), "-fno-jump-tables"});
    append(tools.flags, tools.is_clang() ? Strings{"-fno-integrated-as"} : Strings{});
  }
  append(tools.flags, memory_model_flags(target, tools));
  if (tools.is_clang() && !tools.root.empty() && needs_gcc(compiler)) {
    append(tools.flags, {"--gcc-toolchain=" + (tools.root / "usr").string(),
                         "-B" + (tools.root / "usr" / compiler.triple / "bin").string()});
  }
  if (compiler.triple.empty() && needs_gcc(compiler) && tools.root != "/") {
    use_own_libc(tools);
  }
  append(tools.flags, compiler.flags);
}

}  // namespace

bool Tools::is_clang() const {
  return archmatrix::is_clang(cc);
}

std::string Tools::compiler_identity() const {
  Strings parts{file_identity(cc), file_identity(cxx)};
  append(parts, flags);
  return digest(parts);
}

fs::path required_program(const std::string& name) {
  const std::optional<fs::path> program = find_program(name);
  if (!program) {
    throw Error("{} is not installed; run `archmatrix setup`", name);
  }
  return *program;
}

std::vector<Bundle> bundles_for(const Target& target) {
  std::vector<Bundle> bundles;
  if (const Bundle gcc = gcc_bundle(target.compiler); !gcc.packages.empty()) {
    bundles.push_back(gcc);
  }
  if (const std::optional<Bundle> clang = clang_bundle(target.compiler)) {
    bundles.push_back(*clang);
  }
  if (is_debians_emulator(target.executor.emulator)) {
    bundles.push_back(tool_bundle("qemu"));
  }
  return bundles;
}

std::optional<fs::path> find_binary_tool(const Target& target, const Tools& tools,
                                         const std::string& name) {
  const std::string full = prefixed(target.compiler, name);
  for (const std::string& spelling :
       {fmt::format("{}-{}", full, target.compiler.toolchain().gcc), full}) {
    if (auto program = program_in(tools.root, spelling)) {
      return program;
    }
  }
  return find_compiler(full);
}

// The copy's name follows its content, and so is a part of the compiler's identity.
fs::path copy_assembler(const std::string& name, const Target& target, const Tools& tools) {
  const fs::path original = home_folder() / "toolchains" / name;
  const fs::path real =
      find_binary_tool(target, tools, "as").value_or(prefixed(target.compiler, "as"));
  Strings identity{real};
  for (const fs::path& file : entries_of(original)) {
    identity.push_back(read_file(file));
  }
  return cached_folder("assemblers/" + digest(identity), [&](const fs::path& folder) {
    fs::copy(original, folder);
    fs::create_symlink(real, folder / "real-as");
  });
}

Tools find_tools(const Target& target) {
  const CompilerChoice& compiler = target.compiler;
  if (!compiler.refusal.empty()) {
    throw Error("{}", compiler.refusal);
  }
  const auto require = [&](const std::optional<fs::path>& found, std::string_view role,
                           const std::string& name) {
    if (!found) {
      throw Error(
          "the {} {} is missing; run `archmatrix setup -t {}`, or correct the target in "
          "archmatrix.toml",
          role, name, target.name);
    }
    return *found;
  };
  Tools tools{};
  if (const Bundle gcc = gcc_bundle(compiler); !gcc.packages.empty()) {
    tools.root = needs_gcc(compiler) ? require(root_of(gcc), "compiler", gcc.packages.front())
                                     : root_of(gcc).value_or("");
  }
  const auto compiler_named = [&](const std::string& own, const char* gcc_name,
                                  const char* clang_name) {
    if (const std::optional<Bundle> clang = clang_bundle(compiler)) {
      const std::string name = fmt::format("{}-{}", clang_name, compiler.toolchain().clang);
      return require(program_in(root_of(*clang), name), "compiler", name);
    }
    if (!compiler.has_own_cc() && needs_gcc(compiler) && own == prefixed(compiler, gcc_name)) {
      return require(find_binary_tool(target, tools, gcc_name), "compiler", own);
    }
    const std::optional<fs::path> found = find_compiler(own);
    return require(found ? found : program_in(tools.root, own), "compiler", own);
  };
  tools.cc = compiler_named(compiler.cc, "gcc", "clang");
  tools.cxx = compiler_named(compiler.cxx, "g++", "clang++");
  if (target.executor.is_emulated()) {
    const std::string& emulator = target.executor.emulator;
    tools.emulator = require(find_emulator(emulator, tools.root), "emulator", emulator);
    const fs::path provided = tools.root / compiler.libraries.relative_path();
    tools.libraries = !tools.root.empty() && fs::exists(provided) ? provided : compiler.libraries;
    const fs::path libc = tools.libraries / "libc.so.6";
    require(fs::exists(libc) ? std::optional(libc) : std::nullopt, "library", libc);
  }
  add_flags(target, tools);
  return tools;
}

}  // namespace archmatrix
