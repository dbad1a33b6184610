#include "harness/support/toml_table.h"

#include <toml++/toml.h>

#include <sstream>

#include "harness/support/error.h"

namespace archmatrix {

struct TomlTable::State {
  fs::path file;
  std::shared_ptr<const toml::table> document;
  const toml::table* table;
  Strings asked = {};

  const toml::node* ask(const std::string& key) {
    add_once(asked, key);
    return table->get(key);
  }

  TomlTable child(const toml::node& node) const {
    return TomlTable(std::make_shared<State>(State{file, document, node.as_table()}));
  }
};

std::string toml_string(const std::string& text) {
  std::ostringstream quoted;
  quoted << toml::toml_formatter(toml::value(valid_utf8(text)),
                                 toml::format_flags::allow_unicode_strings);
  return quoted.str();
}

TomlTable TomlTable::parse(const fs::path& file, uintmax_t size_limit) {
  if (fs::is_regular_file(file) && fs::file_size(file) > size_limit) {
    throw Error("{} is larger than the limit of {} MiB", file.string(), size_limit >> 20);
  }
  const std::string text = read_file(file);
  if (text.find('\0') != std::string::npos) {
    throw Error("{}: TOML must be saved as UTF-8, and this file is not (UTF-16?)", file.string());
  }
  try {
    const auto document = std::make_shared<const toml::table>(toml::parse(text));
    return TomlTable(std::make_shared<State>(State{file, document, document.get()}));
  } catch (const toml::parse_error& error) {
    throw Error("{}:{}: malformed TOML: {}", file.string(), error.source().begin.line,
                error.description());
  }
}

template <typename Value>
bool TomlTable::read_value(const std::string& key, Value& value, std::string_view expected) {
  const toml::node* node = state_->ask(key);
  if (node == nullptr) {
    return false;
  }
  const std::optional<Value> found = node->value<Value>();
  if (!found || node->is_boolean() != std::is_same_v<Value, bool>) {
    reject(key, fmt::format("must be {}", expected));
  }
  value = *found;
  return true;
}

bool TomlTable::read(const std::string& key, std::string& value) {
  return read_value(key, value, "a string in quotes");
}

bool TomlTable::read(const std::string& key, bool& value) {
  return read_value(key, value, "true or false");
}

bool TomlTable::read(const std::string& key, int& value) {
  return read_value(key, value, "a whole number");
}

bool TomlTable::read(const std::string& key, double& value) {
  return read_value(key, value, "a number");
}

bool TomlTable::read(const std::string& key, Strings& value) {
  const toml::node* node = state_->ask(key);
  if (node == nullptr) {
    return false;
  }
  const toml::array* list = node->as_array();
  if (list == nullptr) {
    value.assign(1, "");
    return read_value(key, value.front(), "a list of strings");
  }
  value.clear();
  for (const toml::node& item : *list) {
    if (!item.is_string()) {
      reject(key, "must be a list of strings");
    }
    value.push_back(item.as_string()->get());
  }
  return true;
}

bool TomlTable::read(const std::string& key, fs::path& value) {
  std::string text;
  if (!read(key, text)) {
    return false;
  }
  value =
      text.empty() ? fs::path() : (fs::absolute(file()).parent_path() / text).lexically_normal();
  return true;
}

bool TomlTable::read_choice(const std::string& key, const Strings& choices, std::string& value) {
  if (!read(key, value)) {
    return false;
  }
  value = lower_case(value);
  if (!contains(choices, value)) {
    reject(key, fmt::format("must be one of: {}", join(choices, ", ")));
  }
  return true;
}

std::optional<TomlTable> TomlTable::table(const std::string& key) {
  const toml::node* node = state_->ask(key);
  if (node == nullptr) {
    return std::nullopt;
  }
  if (!node->is_table()) {
    reject(key, "must be a table");
  }
  return state_->child(*node);
}

std::vector<std::pair<std::string, TomlTable>> TomlTable::named_tables(const std::string& key) {
  std::vector<std::pair<std::string, TomlTable>> tables;
  if (std::optional<TomlTable> parent = table(key)) {
    for (const std::string& name : parent->keys()) {
      tables.emplace_back(name, *parent->table(name));
    }
  }
  return tables;
}

std::vector<TomlTable> TomlTable::table_list(const std::string& key) {
  std::vector<TomlTable> tables;
  if (const toml::node* node = state_->ask(key)) {
    if (!node->is_array_of_tables()) {
      reject(key, fmt::format("must be written as [[{}]] tables", key));
    }
    for (const toml::node& item : *node->as_array()) {
      tables.push_back(state_->child(item));
    }
  }
  return tables;
}

Strings TomlTable::keys() const {
  std::multimap<uint32_t, std::string> by_line;
  for (const auto& [key, node] : *state_->table) {
    by_line.emplace(key.source().begin.line, key.str());
  }
  Strings keys;
  for (const auto& [line, key] : by_line) {
    keys.push_back(key);
  }
  return keys;
}

std::string TomlTable::where(const std::string& key) const {
  const auto entry = state_->table->find(key);
  const toml::source_region& source =
      entry == state_->table->end() ? state_->table->source() : entry->first.source();
  return fmt::format("{}:{}", file().string(), source.begin.line);
}

void TomlTable::reject(const std::string& key, std::string_view problem) const {
  throw Error("{}: '{}' {}", where(key), key, problem);
}

void TomlTable::reject_unknown_keys() const {
  for (const std::string& key : keys()) {
    if (!contains(state_->asked, key)) {
      throw Error("{}: unknown key '{}'{}", where(key), key, suggestion(key, state_->asked));
    }
  }
}

const fs::path& TomlTable::file() const {
  return state_->file;
}

}  // namespace archmatrix
