#include "harness/toolchain/tools.h"

#include "harness/support/cache.h"
#include "harness/support/error.h"
#include "harness/support/places.h"
#include "harness/support/process.h"
#include "harness/toolchain/memory_model.h"

namespace archmatrix {
namespace {

// QEMU lets an aarch64 load pass a store-release; toolchains/fence-stores puts that right. The
// copy's name follows its content, and so is a part of the compiler's identity.
Strings fenced_store_flags(const Tools& tools) {
  const fs::path original = home_folder() / "toolchains/fence-stores";
  Strings contents;
  for (const fs::path& file : entries_of(original)) {
    contents.push_back(read_file(file));
  }
  const fs::path copy = cached_folder("assemblers/" + digest(contents),
                                      [&](const fs::path& folder) { fs::copy(original, folder); });
  Strings flags{"-B" + copy.string(), "-fno-jump-tables"};
  if (tools.is_clang()) {
    flags.emplace_back("-fno-integrated-as");
  }
  return flags;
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

fs::path emulator_folder(bool for_every_user) {
  return (for_every_user ? "/usr/local/share/archmatrix" : user_data_folder()) / "emulators";
}

std::optional<fs::path> find_emulator(const std::string& name) {
  return find_program(
      name,
      join({current_environment()["PATH"], emulator_folder(false), emulator_folder(true)}, ":"));
}

Tools find_tools(const Target& target) {
  if (!target.compiler.refusal.empty()) {
    throw Error("{}", target.compiler.refusal);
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
  Tools tools{.cc = require(find_compiler(target.compiler.cc), "compiler", target.compiler.cc),
              .cxx = require(find_compiler(target.compiler.cxx), "compiler", target.compiler.cxx),
              .emulator = {},
              .flags = {}};
  if (target.executor.is_emulated()) {
    tools.emulator =
        require(find_emulator(target.executor.emulator), "emulator", target.executor.emulator);
    const fs::path libc = target.compiler.libraries / "libc.so.6";
    require(fs::exists(libc) ? std::optional(libc) : std::nullopt, "library", libc);
  }
  if (tools.is_clang() && !target.compiler.triple.empty()) {
    tools.flags.push_back("--target=" + target.compiler.triple);
  }
  if (target.executor.is_emulated() && target.compiler.triple.starts_with("aarch64")) {
    append(tools.flags, fenced_store_flags(tools));
  }
  append(tools.flags, memory_model_flags(target, tools));
  append(tools.flags, target.compiler.flags);
  return tools;
}

}  // namespace archmatrix
