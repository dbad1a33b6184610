#include "harness/cases/report.h"

#include <charconv>

namespace archmatrix {

std::optional<size_t> leading_number(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  uint32_t number = 0;
  const bool is_number = std::from_chars(text.begin(), text.end(), number).ec == std::errc();
  return is_number ? std::optional<size_t>(number) : std::nullopt;
}

size_t number_before(std::string_view text, std::string_view phrase) {
  const size_t end = text.find(phrase);
  if (end == text.npos || end == 0) {
    return 0;
  }
  return leading_number(text.substr(text.find_last_not_of("0123456789", end - 1) + 1)).value_or(0);
}

std::string lines_from(const Strings& lines, size_t first) {
  constexpr size_t kMostLines = 6;
  constexpr size_t kLongestLine = 200;
  Strings shown;
  for (size_t at = first; at < lines.size() && shown.size() < kMostLines && !lines[at].empty();
       ++at) {
    if (at > first && (lines[at].starts_with("[  FAILED") || lines[at].starts_with("[  SKIPPED"))) {
      break;
    }
    shown.push_back(abridge(lines[at], kLongestLine));
  }
  return join(shown, "\n");
}

}  // namespace archmatrix
