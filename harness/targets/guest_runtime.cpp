#include "harness/targets/guest_runtime.h"

#include "harness/support/cache.h"
#include "harness/support/error.h"
#include "harness/support/places.h"
#include "harness/support/process.h"

namespace archmatrix {
namespace {

const std::string& sources_digest() {
  static const std::string value = [] {
    Strings contents;
    for (const fs::path& file : entries_of(home_folder() / "runtime/preload")) {
      contents.push_back(read_file(file));
    }
    return digest(contents);
  }();
  return value;
}

std::string unity_source() {
  std::string source;
  for (const fs::path& file : entries_of(home_folder() / "runtime/preload")) {
    if (file.extension() == ".cpp") {
      source += fmt::format("#include \"runtime/preload/{}\"\n", file.filename().string());
    }
  }
  return source;
}

Strings compile_command(const Tools& tools, const fs::path& folder, const Strings& how) {
  Strings command{tools.cxx};
  append(command, tools.flags);
  // The runtime must not call into a sanitizer that the target's flags ask for.
  append(command,
         {"-fno-sanitize=all", "-std=c++20", "-O1", "-g1", "-fPIC", "-fno-exceptions", "-fno-rtti",
          "-fno-threadsafe-statics", "-fvisibility=hidden", "-fasynchronous-unwind-tables",
          "-U_FORTIFY_SOURCE", "-I" + home_folder().string(), folder / "runtime.cpp"});
  append(command, how);
  return command;
}

fs::path static_folder(const fs::path& runtime) {
  return CacheEntry("runtimes" / runtime.filename() += "-static").folder();
}

}  // namespace

fs::path guest_runtime(const Target& target, const Tools& tools) {
  const std::string name = "runtimes/" + digest({tools.compiler_identity(), sources_digest(),
                                                 target.is_emulated() ? "emulated" : "native"});
  return cached_folder(name, [&](const fs::path& folder) {
    write_file(folder / "runtime.cpp", unity_source());
    if (target.is_emulated()) {
      const Strings how{"-shared", "-static-libgcc", "-Wl,--as-needed", "-o",
                        folder / "libarchmatrix-runtime.so"};
      run_checked({compile_command(tools, folder, how)}, "compile the runtime for " + target.name);
    }
  });
}

std::string static_runtime_script(const Tools& tools, const fs::path& runtime) {
  return fmt::format(
      "cd {0} && exec 9>lock && flock 9 && "
      "if ! test -s runtime.o -a -s wrapped -a -e done -a ! runtime.o -nt done -a ! wrapped -nt "
      "done; then {1} && nm --defined-only -j runtime.o | "
      "sed -n 's/^__wrap_\\([^.]*\\)$/-Wl,--wrap=\\1/p' >draft && mv draft wrapped && touch done; "
      "fi",
      shell_quote(static_folder(runtime)),
      shell_line(
          compile_command(tools, runtime, {"-DARCHMATRIX_STATIC", "-c", "-o", "runtime.o"})));
}

Strings static_runtime_arguments(const fs::path& runtime) {
  const fs::path folder = static_folder(runtime);
  return {"-Xlinker", folder / "runtime.o", "@" + (folder / "wrapped").string()};
}

}  // namespace archmatrix
