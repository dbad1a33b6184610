#include "harness/targets/target_table.h"

#include "harness/support/error.h"
#include "harness/support/pattern.h"
#include "harness/support/places.h"
#include "harness/targets/compilers.h"
#include "harness/targets/target_keys.h"

namespace archmatrix {
namespace {

// Clang builds for every target, and Debian names each version of GCC after the target.
std::optional<std::string> compiler_for(const Target& target, const std::string& chosen) {
  const std::optional<fs::path> program = find_program(chosen);
  if (!target.compiler.is_cross || (program && is_clang(*program))) {
    return chosen;
  }
  const std::string name = fs::path(chosen).filename();
  if (name.starts_with(target.compiler.triple + "-")) {
    return chosen;
  }
  const std::string cross = target.compiler.triple + "-" + name;
  return find_program(cross) ? std::optional(cross) : std::nullopt;
}

const ToolchainChoice& toolchain_named(std::string_view name, std::string_view prefix = {}) {
  for (const ToolchainChoice& toolchain : toolchain_choices()) {
    if (toolchain.name == lower_case(std::string(name))) {
      return toolchain;
    }
  }
  throw Error("{}unknown toolchain '{}'; there are {}", prefix, name,
              join(toolchain_names(), ", "));
}

// Empty if it can.
std::string why_it_cannot_use(const Target& target, const ToolchainChoice& toolchain) {
  if (target.compiler.has_own_cc()) {
    return fmt::format("{} was chosen as its compiler", target.compiler.cc);
  }
  return toolchain.clang != 0 && !target.compiler.memory_model.empty()
             ? "checking memory ordering needs GCC"
             : "";
}

}  // namespace

Strings toolchain_names() {
  Strings names;
  for (const ToolchainChoice& toolchain : toolchain_choices()) {
    names.push_back(toolchain.name);
  }
  return names;
}

TargetTable TargetTable::bundled() {
  TargetTable known;
  TomlTable file = TomlTable::parse(home_folder() / "toolchains/targets.toml");
  for (const auto& [key, lists] : {std::pair("sets", &known.sets_), {"aliases", &known.aliases_}}) {
    TomlTable table = file.table(key).value();
    for (const std::string& name : table.keys()) {
      table.read(name, (*lists)[name]);
    }
  }
  for (auto& [name, table] : file.named_tables("limit")) {
    Limit& limit = known.limits_.emplace_back(Limit{name, {}, {}});
    table.read("reason", limit.reason);
    table.read("targets", limit.targets);
    table.reject_unknown_keys();
  }
  known.extend(file);
  file.reject_unknown_keys();
  return known;
}

void TargetTable::extend(TomlTable& file) {
  for (auto& [written_name, table] : file.named_tables("target")) {
    const std::string name = lower_case(written_name);
    const Target* existing = find(name);
    if (!existing && (!Pattern("^[a-z0-9][a-z0-9_.+-]{0,39}$").found_in(name) ||
                      mentions(name, "\n") || contains(vocabulary(), name))) {
      throw Error(
          "{}: '{}' cannot name a target: use up to 40 letters, digits and '-', and no "
          "name of a set or label",
          table.where(), written_name);
    }
    Target target = existing ? *existing : Target{};
    std::string base;
    if (table.read("base", base)) {
      const Target* parent = find(spelt_out(base));
      if (parent == nullptr) {
        throw Error("{}: unknown target '{}'{}", table.where("base"), base,
                    suggestion(base, names()));
      }
      target = *parent;
    }
    target.name = name;
    target.is_listed = true;
    table.read("listed", target.is_listed);
    table.read("description", target.description);
    table.read("stand_in", target.stand_in);
    read_tools(table, target);
    read_traits(table, target.traits);
    table.read_choice("memory_model", {"weak", "tsan"}, target.compiler.memory_model);
    target.traits.weak_memory = !target.compiler.memory_model.empty();
    table.reject_unknown_keys();
    // Without this, a misspelt override would become a copy of the host, and pass.
    if (!existing && base.empty() && !target.compiler.is_cross && !targets_.empty()) {
      throw Error("{}: unknown target '{}'{} A new target needs a `base`, or an `emulator`.",
                  table.where(), written_name, suggestion(name, names()));
    }
    if (existing) {
      targets_[static_cast<size_t>(existing - targets_.data())] = target;
    } else {
      targets_.push_back(target);
    }
  }
}

void TargetTable::use_compilers(const std::string& chosen_cc, const std::string& chosen_cxx) {
  const std::string cc = chosen_cc.empty() ? cc_beside(chosen_cxx) : chosen_cc;
  const std::string cxx = chosen_cxx.empty() ? cxx_beside(chosen_cc) : chosen_cxx;
  for (Target& target : targets_) {
    if (target.compiler.has_own_cc()) {
      continue;
    }
    const std::optional<std::string> own_cc = compiler_for(target, cc);
    const std::optional<std::string> own_cxx = compiler_for(target, cxx);
    const bool are_unlike = mentions(cc, "clang") != mentions(cxx, "clang");
    if (own_cc && own_cxx && !(are_unlike && target.compiler.is_cross)) {
      target.compiler.cc = *own_cc;
      target.compiler.cxx = *own_cxx;
      target.compiler.named_toolchain.reset();
    } else {
      target.compiler.refusal = fmt::format(
          "the compilers {} and {} were asked for, and cannot build for {}; leave CC and CXX "
          "unset, or set `cc` under [target.{}] in archmatrix.toml",
          cc, cxx, target.name, target.name);
    }
  }
}

void TargetTable::pin_toolchain(const std::string& name) {
  for (Target& target : targets_) {
    if (why_it_cannot_use(target, toolchain_named(name)).empty()) {
      target.compiler.named_toolchain = toolchain_named(name);
    }
  }
}

std::vector<Target> TargetTable::select(const Strings& choices, const std::string& origin) const {
  Strings chosen;
  for (const std::string& written : words(join(choices, ","), ", \t\n")) {
    const size_t at = written.find('@');
    const std::string word = spelt_out(written.substr(0, at));
    const std::string prefix = origin.empty() ? "" : origin + ": ";
    const ToolchainChoice* toolchain =
        at == written.npos ? nullptr : &toolchain_named(written.substr(at + 1), prefix);
    if (!contains(vocabulary(), word)) {
      throw Error("{}unknown target '{}'{} `archmatrix targets` lists them.", prefix, written,
                  suggestion(word, vocabulary()));
    }
    bool matched = false;
    for (const Target& target : targets_) {
      // A set or a label takes only the targets that the toolchain serves.
      if (target.name == word ||
          (target.is_listed && (target.answers_to(word) || contains(sets_of(target), word)) &&
           (toolchain == nullptr || why_it_cannot_use(target, *toolchain).empty()))) {
        add_once(chosen, target.name + (toolchain == nullptr ? "" : "@" + toolchain->name));
        matched = true;
      }
    }
    if (!matched) {
      throw Error("{}no target has the label '{}'", prefix, written);
    }
  }
  if (chosen.empty()) {
    throw Error("{}the list of targets is empty", origin.empty() ? "" : origin + ": ");
  }
  std::vector<Target> targets;
  for (const std::string& name : chosen) {
    targets.push_back(named(name));
  }
  return targets;
}

Target TargetTable::named(const std::string& name) const {
  const size_t at = name.find('@');
  const Target* known = find(spelt_out(name.substr(0, at)));
  if (known == nullptr) {
    throw Error("unknown target '{}'{}", name, suggestion(name, names()));
  }
  Target target = with_limits(*known);
  if (at != name.npos) {
    const ToolchainChoice toolchain = toolchain_named(name.substr(at + 1));
    if (const std::string reason = why_it_cannot_use(target, toolchain); !reason.empty()) {
      throw Error("{} cannot use the toolchain {}: {}", target.name, toolchain.name, reason);
    }
    target.name += "@" + toolchain.name;
    target.compiler.named_toolchain = toolchain;
  }
  if (target.compiler.named_toolchain && target.compiler.named_toolchain->clang != 0) {
    // Those are for GNU's assembler.
    std::erase_if(target.twin_flags,
                  [](const std::string& flag) { return flag.starts_with("-Wa,"); });
  }
  return target;
}

Strings TargetTable::columns_of(const Strings& choices, const std::string& origin) const {
  Strings columns;
  for (const Target& target : select(choices, origin)) {
    columns.push_back(target.name);
    if (target.suffix().empty()) {
      for (const std::string& toolchain : toolchain_names()) {
        columns.push_back(target.name + "@" + toolchain);
      }
    } else if (target.suffix() == "@" + find(target.base_name())->compiler.toolchain().name) {
      columns.push_back(target.base_name());
    }
  }
  return columns;
}

Strings TargetTable::sets_of(const Target& target) const {
  Strings sets;
  for (const auto& [name, members] : sets_) {
    if (contains(members, target.base_name())) {
      sets.push_back(name);
    }
  }
  sets.emplace_back("all");
  return sets;
}

Strings TargetTable::vocabulary() const {
  Strings known = names();
  for (const auto& [name, members] : sets_) {
    known.push_back(name);
  }
  known.emplace_back("all");
  append(known, trait_labels());
  return known;
}

const Target* TargetTable::find(const std::string& name) const {
  const auto found = std::find_if(targets_.begin(), targets_.end(),
                                  [&](const Target& target) { return target.name == name; });
  return found == targets_.end() ? nullptr : &*found;
}

std::string TargetTable::spelt_out(const std::string& written) const {
  std::string word = lower_case(written);
  for (const auto& [name, aliases] : aliases_) {
    // A project may have a target of its own by that name.
    if (contains(aliases, word) && find(word) == nullptr) {
      return name;
    }
  }
  return word;
}

Strings TargetTable::names() const {
  Strings all;
  for (const Target& target : targets_) {
    all.push_back(target.name);
  }
  return all;
}

Target TargetTable::with_limits(Target target) const {
  // A limit is the emulator's, so it also holds for a user's target on the same instruction set.
  const auto covers = [&](const std::string& word) {
    const Target* other = find(word);
    return target.answers_to(word) ||
           (other != nullptr && other->compiler.triple == target.compiler.triple);
  };
  for (const Limit& limit : limits_) {
    if (target.executor.is_emulated() &&
        (limit.targets.empty() ||
         std::any_of(limit.targets.begin(), limit.targets.end(), covers))) {
      target.limits[limit.name] = limit.reason;
    }
  }
  return target;
}

}  // namespace archmatrix
