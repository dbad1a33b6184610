#include "harness/toolchain/memory_model.h"

#include "harness/support/cache.h"
#include "harness/support/error.h"
#include "harness/support/places.h"
#include "runtime/protocol/variables.h"

namespace archmatrix {
namespace {

fs::path model_library(const std::string& model) {
  return home_folder() / fmt::format("libarchmatrix-{}.so", model);
}

fs::path sanitizer_library(const Tools& tools) {
  fs::path link =
      trim(run_checked({{tools.cc, "-print-file-name=libtsan.so"}}, "look for ThreadSanitizer"));
  if (!fs::exists(link)) {
    throw Error("{} has no ThreadSanitizer; install its libtsan package", tools.cc.string());
  }
  return link;
}

// The compiler looks here first for libtsan.so, which is a linker script. The folder's name follows
// its content, and so is a part of the compiler's identity.
fs::path library_folder(const Target& target, const Tools& tools) {
  const fs::path library = model_library(target.compiler.memory_model);
  const std::string name = "models/" + digest({library, file_identity(tools.cc)});
  return cached_folder(name, [&](const fs::path& folder) {
    const std::string sanitizer = target.compiler.memory_model == kThreadSanitizer
                                      ? fmt::format(" \"{}\"", sanitizer_library(tools).string())
                                      : "";
    write_file(folder / "libtsan.so",
               fmt::format("INPUT(\"{}\"{})\n", library.string(), sanitizer));
  });
}

// The weak model has the same entry points as the sanitizer, so it can be loaded in its name.
fs::path folder_without_sanitizer() {
  const fs::path library = model_library(kWeakModel);
  return cached_folder("models/" + digest({library}), [&](const fs::path& folder) {
    for (const char* name : {"libtsan.so.0", "libtsan.so.2"}) {
      fs::create_symlink(library, folder / name);
    }
  });
}

}  // namespace

Strings memory_model_flags(const Target& target, const Tools& tools) {
  if (target.compiler.memory_model.empty()) {
    return {};
  }
  if (target.compiler.is_cross || tools.is_clang() ||
      !fs::exists(model_library(target.compiler.memory_model))) {
    throw Error("{} checks memory ordering, which needs GCC on an x86-64 host and no emulator",
                target.name);
  }
  // -Wtsan says that fences are not supported, which here they are.
  Strings flags{"-fsanitize=thread", "-B" + library_folder(target, tools).string(),
                "-B" + copy_assembler("mark-assembly", target, tools).string(), "-Wno-tsan",
                "--param=tsan-distinguish-volatile=1"};
  if (target.compiler.memory_model == kWeakModel) {
    // Code that sees this often swaps its fences for something stronger.
    flags.emplace_back("-U__SANITIZE_THREAD__");
  }
  return flags;
}

Strings memory_model_overrides(const Target& target) {
  // The compiler refuses these together with -fsanitize=thread.
  return target.compiler.memory_model.empty() ? Strings{} : Strings{"-fno-sanitize=address,leak"};
}

Strings memory_model_exclusions(const Target& target) {
  return target.compiler.memory_model.empty()
             ? Strings{}
             : Strings{"-static", "--static", "-static-pie", "-static-libtsan"};
}

void set_trial(const Target& target, const Trial& trial, Environment& environment) {
  if (target.compiler.memory_model.empty()) {
    return;
  }
  environment[protocol::kMemoryModelVariable] = target.compiler.memory_model;
  environment[protocol::kSeedVariable] = std::to_string(trial.seed);
  environment.erase(protocol::kStrongVariable);
  if (!trial.is_control) {
    return;
  }
  environment[protocol::kStrongVariable] = "1";
  if (target.compiler.memory_model == kThreadSanitizer) {
    std::string& folders = environment["LD_LIBRARY_PATH"];
    folders = folder_without_sanitizer().string() + (folders.empty() ? "" : ":" + folders);
  }
}

}  // namespace archmatrix
