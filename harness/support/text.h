// Small string operations shared by every stage.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace archmatrix {

using Strings = std::vector<std::string>;

// Splits at any of the separators, keeping empty fields.
Strings fields(std::string_view text, std::string_view separators);
// Splits at any of the separators, dropping empty fields.
Strings words(std::string_view text, std::string_view separators = " \t\r\n");
inline Strings lines(std::string_view text) {
  return words(text, "\r\n");
}

std::string join(const Strings& parts, std::string_view separator);
std::string trim(const std::string& text);
std::string lower_case(const std::string& text);
std::string replace_all(const std::string& text, const std::string& from, const std::string& to);
std::string last_lines(std::string_view text, size_t count);
// Keeps the start and the end of an overlong text, and says how much lay between them.
std::string abridge(std::string_view text, size_t limit);

// Replaces what is not UTF-8 with U+FFFD.
std::string valid_utf8(std::string_view text);
// Valid UTF-8 with control characters spelt out, so that a terminal or a parser takes it as text.
// Line breaks and tabs stay.
std::string printable(std::string_view text);
std::string one_line(std::string_view text);

// Without the escape sequences with which tools colour their output.
std::string without_colours(std::string_view text);

std::string shell_quote(const std::string& word);
std::string shell_line(const Strings& command);

// Sixteen hex digits that identify the parts and their order.
std::string digest(const Strings& parts);
// A name that is safe in any file system and distinct for distinct texts.
std::string file_name_for(const std::string& text);

// "; did you mean 'x'?" for the nearest of the valid names.
std::string suggestion(const std::string& name, const Strings& valid);

inline bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool contains(const Strings& list, std::string_view item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

inline void append(Strings& list, const Strings& more) {
  list.insert(list.end(), more.begin(), more.end());
}

inline void add_once(Strings& list, const std::string& item) {
  if (!contains(list, item)) {
    list.push_back(item);
  }
}

}  // namespace archmatrix
