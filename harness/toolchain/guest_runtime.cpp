#include "harness/toolchain/guest_runtime.h"

#include <map>
#include <set>

#include "harness/support/cache.h"
#include "harness/support/error.h"
#include "harness/support/places.h"
#include "harness/support/process.h"
#include "runtime/protocol/profile.h"

namespace archmatrix {
namespace {

constexpr const char* kStaticScript = "toolchains/build-static-runtime";

// The files under runtime/, by folder, named from the home folder.
std::map<fs::path, std::set<fs::path>> runtime_sources() {
  std::map<fs::path, std::set<fs::path>> folders;
  for (const char* part : {"runtime/preload", "runtime/protocol"}) {
    for (const fs::directory_entry& entry :
         fs::recursive_directory_iterator(home_folder() / part)) {
      if (const fs::path file = entry.path().lexically_relative(home_folder());
          !entry.is_directory()) {
        folders[file.parent_path()].insert(file);
      }
    }
  }
  return folders;
}

const std::string& sources_digest() {
  static const std::string value = [] {
    Strings contents{read_file(home_folder() / kStaticScript)};
    for (const auto& [folder, files] : runtime_sources()) {
      for (const fs::path& file : files) {
        contents.push_back(read_file(home_folder() / file));
      }
    }
    return digest(contents);
  }();
  return value;
}

// Each folder is compiled as one unit, which is several times faster than file by file.
void write_units(const fs::path& units) {
  for (const auto& [folder, files] : runtime_sources()) {
    std::string unit;
    for (const fs::path& file : files) {
      unit += file.extension() == ".cpp" ? fmt::format("#include \"{}\"\n", file.string()) : "";
    }
    write_file(units / folder.filename() += ".cpp", unit);
  }
}

Strings compile_command(const Tools& tools, const fs::path& folder, const Strings& how) {
  Strings command{tools.cxx};
  append(command, tools.flags);
  // The runtime must not call into a sanitizer that the target's flags ask for.
  append(command,
         {"-fno-sanitize=all", "-std=c++20", "-O1", "-g1", "-fPIC", "-fno-exceptions", "-fno-rtti",
          "-fno-threadsafe-statics", "-fvisibility=hidden", "-fasynchronous-unwind-tables",
          "-U_FORTIFY_SOURCE", "-I" + home_folder().string()});
  const std::vector<fs::path> units = entries_of(folder / "units");
  command.insert(command.end(), units.begin(), units.end());
  append(command, how);
  return command;
}

fs::path static_folder(const fs::path& runtime) {
  return CacheEntry("runtimes" / runtime.filename() += "-static").folder();
}

}  // namespace

fs::path guest_runtime(const Target& target, const Tools& tools) {
  const std::string name = "runtimes/" + digest({tools.compiler_identity(), sources_digest(),
                                                 target.compiler.is_cross ? "cross" : "native"});
  return cached_folder(name, [&](const fs::path& folder) {
    write_units(folder / "units");
    if (target.compiler.is_cross) {
      const Strings how{"-shared", "-static-libgcc", "-Wl,--as-needed", "-o",
                        folder / protocol::kRuntimeLibrary};
      run_checked({compile_command(tools, folder, how)}, "compile the runtime for " + target.name);
    }
  });
}

Strings static_runtime_command(const Tools& tools, const fs::path& runtime) {
  Strings command{"sh", home_folder() / kStaticScript, static_folder(runtime)};
  append(command, compile_command(tools, runtime, {"-DARCHMATRIX_STATIC"}));
  return command;
}

Strings static_runtime_arguments(const fs::path& runtime) {
  const fs::path folder = static_folder(runtime);
  return {"-Xlinker", folder / "runtime.o", "@" + (folder / "wrapped").string()};
}

}  // namespace archmatrix
