#include "harness/project/settings.h"

#include "harness/debian/host.h"
#include "harness/project/build_system.h"
#include "harness/support/error.h"

namespace archmatrix {
namespace {

std::string package_name(TomlTable& file, const std::string& key, const std::string& text) {
  std::string package = lower_case(trim(text));
  if (!Pattern("^[a-z0-9][a-z0-9+.-]+$").found_in(package) || mentions(package, "\n")) {
    file.reject(key, fmt::format("holds '{}', which is not a Debian package's name", package));
  }
  return package;
}

void read_packages(TomlTable& file, Strings& packages) {
  if (file.read("packages", packages)) {
    for (std::string& package : packages) {
      package = package_name(file, "packages", package);
    }
  }
}

// "NAME [TARGETS]", as in Debian's build dependencies, becomes the name and the targets' names.
void read_optional_packages(TomlTable& file, const TargetTable& table, Strings& packages) {
  const std::string key = "optional_packages";
  if (!file.read(key, packages)) {
    return;
  }
  for (std::string& entry : packages) {
    const auto parts = Pattern(R"(^([^[]*)\[ *([^] ,][^]]*)] *$)").match(entry);
    entry = package_name(file, key, parts && (*parts)[0] == entry ? (*parts)[1] : entry);
    if (parts) {
      entry += " " + join(table.columns_of(words((*parts)[2], " ,"), file.where(key)), " ");
    }
  }
}

KnownFailure read_known_failure(TomlTable& entry, const TargetTable& table) {
  std::string test;
  std::string reason;
  Strings choices;
  Strings names;
  entry.read("test", test);
  entry.read("reason", reason);
  if (entry.read("targets", choices)) {
    names = table.columns_of(choices, entry.where("targets"));
  }
  entry.reject_unknown_keys();
  if (test.empty() || trim(reason).empty()) {
    entry.reject(test.empty() ? "test" : "reason", "is required in a [[known_failure]]");
  }
  try {
    return {Pattern(test), names, reason};
  } catch (const Error& error) {
    throw Error("{}: {}", entry.where("test"), error.what());
  }
}

}  // namespace

void Settings::read(const fs::path& path) {
  TomlTable file = TomlTable::parse(path);
  table.extend(file);
  if (std::string toolchain; file.read_choice("toolchain", toolchain_names(), toolchain)) {
    table.pin_toolchain(toolchain);
  }
  if (std::string mirror; file.read("mirror", mirror)) {
    set_mirror(mentions(mirror, ":/") ? mirror
                                      : fs::absolute(path.parent_path() / mirror).native());
  }
  if (file.read("targets", targets)) {
    table.select(targets, file.where("targets"));
  }
  file.read_choice("build_system", build_system_names(), build_system);
  file.read("build_args", build_arguments);
  file.read("build", build_command);
  file.read("test", test_command);
  read_packages(file, packages);
  read_optional_packages(file, table, optional_packages);
  file.read("exclude", exclude);
  file.read("host_tools", host_tools);
  file.read("junit", junit);
  file.read("parallel", parallel);
  file.read("privileged", privileged);
  if (double seconds = 0; file.read("timeout", seconds)) {
    if (!(seconds > 0)) {
      file.reject("timeout", "must be a positive number of seconds");
    }
    timeout = Seconds(seconds);
  }
  if (std::optional<TomlTable> variables = file.table("environment")) {
    for (const std::string& name : variables->keys()) {
      variables->read(name, environment[name]);
    }
  }
  for (TomlTable& entry : file.table_list("known_failure")) {
    known_failures.push_back(read_known_failure(entry, table));
  }
  file.reject_unknown_keys();
  if (!build_command.empty() && test_command.empty()) {
    file.reject("build", "needs a 'test' command to go with it");
  }
}

std::vector<Target> Settings::default_targets() const {
  if (!targets.empty()) {
    return table.select(targets);
  }
  // Debian has packages for none of the core big-endian targets.
  return table.select(packages.empty() ? Strings{"core"} : Strings{"core", "s390x"});
}

std::optional<fs::path> settings_file_in(const fs::path& folder) {
  std::vector<fs::path> found = entries_of(folder);
  std::erase_if(found, [](const fs::path& entry) {
    return lower_case(entry.filename()) != "archmatrix.toml";
  });
  if (found.size() > 1) {
    throw Error("both {} and {} exist; keep one", found[0].string(), found[1].string());
  }
  return found.empty() ? std::nullopt : std::optional(found.front());
}

}  // namespace archmatrix
