#include "harness/debian/bundles.h"

#include "harness/debian/host.h"
#include "harness/debian/relocate.h"
#include "harness/support/error.h"
#include "harness/support/places.h"

namespace archmatrix {
namespace {

// In a bundle's folder: the path for which it was relocated.
constexpr const char* kPlaceFile = "made-for";

// Only installing a package needs these.
const Strings kInstallers{"adduser", "debconf",        "debianutils", "dpkg", "init-system-helpers",
                          "procps",  "sensible-utils", "ucf"};

std::string folder_name(const Bundle& bundle) {
  Strings recipe{bundle.release,          digest(bundle.packages), digest(bundle.without),
                 digest(bundle.programs), digest(bundle.data),     digest_of(bundle.environment)};
  if (!bundle.edits.empty()) {
    recipe.push_back(digest_of(bundle.edits));
  }
  return fmt::format("{}-{}", bundle.name, digest(recipe).substr(0, 8));
}

// A folder that was moved no longer works.
bool is_whole(const fs::path& root) {
  return read_file_or_empty(root / kPlaceFile) == root.native();
}

std::optional<fs::path> installed_root(const Bundle& bundle) {
  for (const fs::path& folder : bundle_folders()) {
    if (fs::path root = folder / folder_name(bundle); is_whole(root)) {
      return root;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<fs::path> root_of(const Bundle& bundle) {
  const std::optional<fs::path> root = installed_root(bundle);
  return !root && bundle.release == host_release() && host_has_packages(bundle.packages) ? "/"
                                                                                         : root;
}

std::optional<fs::path> root_of_tool(const Bundle& tool) {
  const bool is_on_path = std::all_of(tool.programs.begin(), tool.programs.end(),
                                      [](const std::string& name) { return find_program(name); });
  return (tool.programs.empty() ? host_has_packages(tool.packages) : is_on_path)
             ? "/"
             : installed_root(tool);
}

Strings packages_of(const Bundle& bundle, const Repository& repository) {
  Strings without = kInstallers;
  append(without, bundle.without);
  return repository.index().with_dependencies(bundle.packages, without);
}

void install_bundle(const Bundle& bundle, const Repository& repository) {
  const fs::path root = bundle_folders().front() / folder_name(bundle);
  if (root.native().find_first_of(":;\"'$\\\n") != std::string::npos) {
    throw Error(
        "programs cannot be made to run from {}; set XDG_DATA_HOME to a folder with none of "
        ":;\"'$\\ in its path",
        root.parent_path().string());
  }
  fs::create_directories(root.parent_path());
  const Descriptor lock = wait_for_lock(root.native() + ".lock");
  if (is_whole(root)) {
    return;
  }
  const fs::path draft = root.native() + ".draft";
  try {
    make_empty_folder(draft);
    repository.unpack(packages_of(bundle, repository), draft);
    relocate(bundle, draft, root);
    write_file(draft / kPlaceFile, root.native());
  } catch (...) {
    remove_tree(draft);
    throw;
  }
  remove_tree(root);
  fs::rename(draft, root);
}

void extend_search_path() {
  const std::string path = current_environment()["PATH"];
  std::string more;
  for (const Bundle& tool : tool_bundles()) {
    const std::optional<fs::path> root =
        tool.programs.empty() ? std::nullopt : installed_root(tool);
    if (root && !contains(words(path, ":"), (*root / kProgramsFolder).native())) {
      more += ":" + (*root / kProgramsFolder).native();
    }
  }
  if (!more.empty()) {
    setenv("PATH", ((path.empty() ? "/usr/bin:/bin" : path) + more).c_str(), 1);
  }
}

}  // namespace archmatrix
