#include "harness/explain/libraries.h"

#include <fmt/core.h>

#include "harness/support/pattern.h"

namespace archmatrix {
namespace {

constexpr size_t kMostTroubles = 8;

// The loader fails before the runtime starts, so only the output tells of it.
std::optional<std::string> loader_complaint(const std::string& output) {
  static const Pattern complaint(
      "([^/ \n]+): ((error while loading shared libraries|symbol lookup error): .*|"
      "[^ ]+: version .* not found.*)");
  if (!mentions(output, "shared libraries") && !mentions(output, "symbol lookup") &&
      !mentions(output, "' not found")) {
    return std::nullopt;
  }
  const std::optional<Strings> match = complaint.match(last_lines(output, 200));
  return match ? std::optional(fmt::format("{} could not be loaded: {}", (*match)[1], (*match)[2]))
               : std::nullopt;
}

// The file of that name on the program's run path, where build systems put the folders that they
// link from. Failing that, the only one that the project built.
std::optional<fs::path> linked_library(const BuiltProject& built, const CodeFile& program,
                                       const fs::path& name) {
  for (const fs::path& folder : program.run_path()) {
    if (fs::exists(folder / name)) {
      return (folder / name).lexically_normal();
    }
  }
  std::vector<fs::path> own = built.build().shared_libraries;
  std::erase_if(own, [&](const fs::path& library) { return library.filename() != name; });
  return own.size() == 1 ? std::optional(own.front()) : std::nullopt;
}

std::string short_path(const BuiltProject& built, const fs::path& path) {
  const fs::path& build = built.workspace().build;
  return is_inside(path, build) ? path.lexically_relative(build).string()
                                : built.paths().short_name(path);
}

}  // namespace

Strings library_troubles(const BuiltProject& built, const Journal& journal,
                         const std::string& output, CodeFiles& files) {
  Strings troubles;
  if (const std::optional<std::string> complaint = loader_complaint(output)) {
    troubles.push_back(built.paths().translate(*complaint));
  }
  for (const Process& process : journal.processes) {
    for (const std::string& error : process.load_errors) {
      add_once(troubles, "dlopen failed: " + built.paths().translate(error));
    }
    const CodeFile* program =
        process.files.empty() || !is_inside(process.program, built.workspace().folder)
            ? nullptr
            : files.open(process.program);
    for (const LoadedFile& loaded : process.files) {
      const fs::path name = fs::path(loaded.name).filename();
      const std::optional<fs::path> linked =
          program != nullptr && contains(program->needed_libraries(), name.native())
              ? linked_library(built, *program, name)
              : std::nullopt;
      std::error_code ignored;
      if (linked && !fs::equivalent(*linked, loaded.path, ignored) &&
          read_file_or_empty(*linked) != read_file_or_empty(loaded.path)) {
        add_once(troubles, fmt::format("{} was linked with {}, but loaded {}",
                                       process.program.filename().string(),
                                       short_path(built, *linked), short_path(built, loaded.path)));
      }
    }
  }
  troubles.resize(std::min(troubles.size(), kMostTroubles));
  return troubles;
}

}  // namespace archmatrix
