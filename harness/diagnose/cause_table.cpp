#include "harness/diagnose/cause_table.h"

#include "harness/support/places.h"
#include "harness/support/toml_table.h"

namespace archmatrix {
namespace {

std::optional<Pattern> read_pattern(TomlTable& table, const std::string& key) {
  std::string expression;
  return table.read(key, expression) ? std::optional(Pattern(expression)) : std::nullopt;
}

std::optional<Change> read_change(TomlTable& entry, const std::string& key) {
  std::optional<TomlTable> table = entry.table(key);
  if (!table) {
    return std::nullopt;
  }
  Change change;
  table->read("words", change.words);
  table->read("flags", change.flags);
  table->read("link_flags", change.link_flags);
  table->read("page_size", change.page_size);
  table->read("own_page_size", change.own_page_size);
  table->read("usual_addresses", change.usual_addresses);
  table->read("privileged", change.privileged);
  table->read("twin", change.twin);
  table->read("target", change.target);
  change.dies_of = read_pattern(*table, "dies_of");
  table->reject_unknown_keys();
  return change;
}

std::vector<Candidate> read_candidates() {
  std::vector<Candidate> all;
  for (TomlTable& entry :
       TomlTable::parse(home_folder() / "toolchains/causes.toml").table_list("cause")) {
    Candidate& candidate = all.emplace_back();
    std::string phase;
    entry.read("kind", candidate.kind);
    entry.read("fact", candidate.fact);
    entry.read("words", candidate.words);
    entry.read_choice("phase", {"run", "build"}, phase);
    entry.read("uses", candidate.uses);
    entry.read("vague", candidate.is_vague);
    entry.read("borrowed", candidate.is_borrowed);
    entry.read("witnesses", candidate.witnesses);
    candidate.in_build = phase == "build";
    candidate.shows = read_pattern(entry, "shows");
    candidate.cure = read_change(entry, "cure");
    candidate.provoke = read_change(entry, "provoke");
    entry.reject_unknown_keys();
  }
  return all;
}

}  // namespace

const std::vector<Candidate>& candidates() {
  static const std::vector<Candidate> table = read_candidates();
  return table;
}

}  // namespace archmatrix
