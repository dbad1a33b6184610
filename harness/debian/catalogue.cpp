#include "harness/debian/catalogue.h"

#include "harness/support/error.h"
#include "harness/support/places.h"
#include "harness/support/toml_table.h"

namespace archmatrix {
namespace {

struct Catalogue {
  std::map<std::string, Release> releases;
  std::vector<ToolchainChoice> toolchains;
  std::vector<Bundle> tools;
};

std::map<std::string, std::string> strings_under(TomlTable& parent, const std::string& key) {
  std::map<std::string, std::string> values;
  if (std::optional<TomlTable> table = parent.table(key)) {
    for (const std::string& name : table->keys()) {
      table->read(name, values[name]);
    }
  }
  return values;
}

Catalogue read_catalogue() {
  Catalogue all;
  TomlTable file = TomlTable::parse(home_folder() / "toolchains/debian.toml");
  for (auto& [name, table] : file.named_tables("release")) {
    Release& release = all.releases[name] = {name, {}, strings_under(table, "borrows")};
    table.read("keys", release.keys);
    table.reject_unknown_keys();
  }
  for (auto& [name, table] : file.named_tables("toolchain")) {
    ToolchainChoice& toolchain = all.toolchains.emplace_back(ToolchainChoice{name, {}});
    table.read("release", toolchain.release);
    table.read("gcc", toolchain.gcc);
    table.read("clang", toolchain.clang);
    table.reject_unknown_keys();
  }
  for (auto& [name, table] : file.named_tables("tool")) {
    Bundle& tool = all.tools.emplace_back(Bundle{name, {}, {}});
    table.read("release", tool.release);
    table.read("packages", tool.packages);
    table.read("without", tool.without);
    table.read("programs", tool.programs);
    table.read("data", tool.data);
    tool.edits = strings_under(table, "edits");
    tool.environment = strings_under(table, "environment");
    table.reject_unknown_keys();
  }
  file.reject_unknown_keys();
  return all;
}

const Catalogue& catalogue() {
  static const Catalogue all = read_catalogue();
  return all;
}

}  // namespace

const Release& release_named(const std::string& name) {
  return catalogue().releases.at(name);
}

const std::vector<ToolchainChoice>& toolchain_choices() {
  return catalogue().toolchains;
}

const std::vector<Bundle>& tool_bundles() {
  return catalogue().tools;
}

const Bundle& tool_bundle(const std::string& name) {
  for (const Bundle& tool : tool_bundles()) {
    if (tool.name == name) {
      return tool;
    }
  }
  throw Error("toolchains/debian.toml has no [tool.{}]", name);
}

}  // namespace archmatrix
