#include "harness/support/text.h"

#include <fmt/format.h>
#include <utf8.h>
#include <xxhash.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <numeric>

namespace archmatrix {
namespace {

bool is_plain(char letter, std::string_view punctuation) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
         punctuation.find(letter) != std::string_view::npos;
}

size_t edit_distance(const std::string& from, const std::string& to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t column = 1; column < row.size(); ++column) {
      const size_t replaced = diagonal + (letter == to[column - 1] ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

Strings fields(std::string_view text, std::string_view separators) {
  Strings parts;
  boost::split(parts, text, boost::is_any_of(separators));
  return parts;
}

Strings words(std::string_view text, std::string_view separators) {
  Strings parts = fields(text, separators);
  std::erase(parts, "");
  return parts;
}

std::string join(const Strings& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string trim(const std::string& text) {
  return boost::trim_copy(text);
}

std::string lower_case(const std::string& text) {
  return boost::to_lower_copy(text);
}

std::string replace_all(const std::string& text, const std::string& from, const std::string& to) {
  return boost::replace_all_copy(text, from, to);
}

std::string last_lines(std::string_view text, size_t count) {
  Strings all = lines(text);
  all.erase(all.begin(), all.end() - static_cast<ptrdiff_t>(std::min(count, all.size())));
  return join(all, "\n");
}

std::string abridge(std::string_view text, size_t limit) {
  if (text.size() <= limit) {
    return std::string(text);
  }
  const size_t half = limit / 2;
  return fmt::format("{} [{} bytes left out] {}", text.substr(0, half), text.size() - 2 * half,
                     text.substr(text.size() - half));
}

std::string valid_utf8(std::string_view text) {
  // The library throws on a sequence that the end of the text cuts short.
  std::string valid = utf8::replace_invalid(std::string(text) + ' ');
  valid.pop_back();
  return valid;
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char32_t code : utf8::utf8to32(valid_utf8(text))) {
    const bool is_control =
        (code < 0x20 && code != '\n' && code != '\t') || (code >= 0x7f && code <= 0x9f);
    const bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    if (is_control) {
      shown += fmt::format("\\x{:02x}", static_cast<uint32_t>(code));
    } else if (reorders || code == 0xfffe || code == 0xffff) {
      shown += fmt::format("\\u{:04x}", static_cast<uint32_t>(code));
    } else {
      utf8::append(code, shown);
    }
  }
  return shown;
}

std::string one_line(std::string_view text) {
  return replace_all(replace_all(printable(text), "\n", "\\n"), "\t", " ");
}

std::string without_colours(std::string_view text) {
  std::string plain;
  for (size_t start = 0; (start = text.find("\033[")) != text.npos;) {
    plain += text.substr(0, start);
    text.remove_prefix(std::min(text.find_first_not_of("0123456789;", start + 2), text.size() - 1) +
                       1);
  }
  return plain.append(text);
}

std::string shell_quote(const std::string& word) {
  const auto plain = [](char letter) { return is_plain(letter, "_-+=.,/:@%"); };
  if (!word.empty() && std::all_of(word.begin(), word.end(), plain)) {
    return word;
  }
  return "'" + replace_all(word, "'", R"('\'')") + "'";
}

std::string shell_line(const Strings& command) {
  Strings quoted(command.size());
  std::transform(command.begin(), command.end(), quoted.begin(), shell_quote);
  return join(quoted, " ");
}

std::string digest(const Strings& parts) {
  XXH64_hash_t hash = 0;
  for (const std::string& part : parts) {
    hash = XXH3_64bits_withSeed(part.data(), part.size(), hash);
  }
  return fmt::format("{:016x}", hash);
}

std::string file_name_for(const std::string& text) {
  std::string name = text.substr(0, 80);
  std::replace_if(
      name.begin(), name.end(), [](char letter) { return !is_plain(letter, "_-."); }, '_');
  if (name == text && !name.empty() && is_plain(name.front(), "_")) {
    return name;
  }
  return fmt::format("_{}-{}", name, digest({text}).substr(0, 10));
}

std::string suggestion(const std::string& name, const Strings& valid) {
  const std::string typed = lower_case(name.substr(0, 200));
  const auto nearer = [&](const std::string& left, const std::string& right) {
    return edit_distance(typed, left) < edit_distance(typed, right);
  };
  const auto nearest = std::min_element(valid.begin(), valid.end(), nearer);
  return nearest == valid.end() ? "" : fmt::format("; did you mean '{}'?", *nearest);
}

}  // namespace archmatrix
