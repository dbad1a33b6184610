// Typed, strict reading of one TOML table. Every complaint gives the file and the line, and a key
// that nobody asked for is an error that suggests the nearest valid one.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "harness/support/files.h"
#include "harness/support/text.h"

namespace archmatrix {

// The text as a TOML string, in quotes.
std::string toml_string(const std::string& text);

class TomlTable {
 public:
  static TomlTable parse(const fs::path& file, uintmax_t size_limit = 1 << 20);

  // Each leaves `value` alone, and gives false, if the key is absent.
  bool read(const std::string& key, std::string& value);
  bool read(const std::string& key, bool& value);
  bool read(const std::string& key, int& value);
  bool read(const std::string& key, double& value);
  // A single string stands for a list of one.
  bool read(const std::string& key, Strings& value);
  // Relative to the file's own folder.
  bool read(const std::string& key, fs::path& value);
  bool read_choice(const std::string& key, const Strings& choices, std::string& value);

  std::optional<TomlTable> table(const std::string& key);
  // [key.NAME] tables, in the order of the file.
  std::vector<std::pair<std::string, TomlTable>> named_tables(const std::string& key);
  // [[key]] tables.
  std::vector<TomlTable> table_list(const std::string& key);
  Strings keys() const;

  // "file:line" of a key, or of the table if it has no such key.
  std::string where(const std::string& key = {}) const;
  [[noreturn]] void reject(const std::string& key, std::string_view problem) const;
  void reject_unknown_keys() const;
  const fs::path& file() const;

 private:
  struct State;
  explicit TomlTable(std::shared_ptr<State> state) : state_(std::move(state)) {}
  template <typename Value>
  bool read_value(const std::string& key, Value& value, std::string_view expected);

  std::shared_ptr<State> state_;
};

}  // namespace archmatrix
