#include "harness/support/places.h"

#include <pwd.h>

#include "harness/support/error.h"

namespace archmatrix {
namespace {

std::optional<fs::path> path_from_environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') {
    return std::nullopt;
  }
  return fs::weakly_canonical(fs::absolute(value));
}

fs::path user_folder(const char* variable, const char* under_home) {
  if (const auto chosen = path_from_environment(variable)) {
    return *chosen / "archmatrix";
  }
  const passwd* account = getpwuid(getuid());
  const fs::path home = path_from_environment("HOME").value_or(account ? account->pw_dir : "/");
  return home / under_home / "archmatrix";
}

fs::path find_home() {
  if (const auto chosen = path_from_environment("ARCHMATRIX_HOME")) {
    return *chosen;
  }
  const fs::path beside = fs::read_symlink("/proc/self/exe").parent_path();
  for (const fs::path& prefix : {beside, beside.parent_path()}) {
    if (fs::exists(prefix / "lib/archmatrix/toolchains/targets.toml")) {
      return prefix / "lib/archmatrix";
    }
  }
  throw Error("cannot find lib/archmatrix near {}; install archmatrix with `cmake --install`",
              beside.string());
}

}  // namespace

const fs::path& home_folder() {
  static const fs::path folder = find_home();
  return folder;
}

fs::path chosen_cache_folder() {
  return path_from_environment("ARCHMATRIX_CACHE")
      .value_or(user_folder("XDG_CACHE_HOME", ".cache"));
}

const std::vector<fs::path>& bundle_folders() {
  static const std::vector<fs::path> folders{
      fs::weakly_canonical(user_folder("XDG_DATA_HOME", ".local/share")) / "bundles",
      "/usr/local/share/archmatrix/bundles"};
  return folders;
}

}  // namespace archmatrix
