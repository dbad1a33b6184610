#include "harness/explain/source_lines.h"

#include <utility>

namespace archmatrix {
namespace {

// Each line's code. A comment's marker inside a string only shortens the line.
Strings code_lines(const std::string& source) {
  Strings all = fields(source, "\n");
  for (std::string& line : all) {
    for (size_t open = 0; (open = line.find("/*")) != line.npos;) {
      const size_t close = line.find("*/", open + 2);
      line.erase(open, close == line.npos ? close : close + 2 - open);
    }
    line = join(words(line.substr(0, line.find("//"))), " ");
    if (line.starts_with("* ") || line.ends_with("*/") || line == "*") {
      line.clear();
    }
  }
  return all;
}

ptrdiff_t common_ending(const fs::path& one, const fs::path& other) {
  const std::string& text = one.native();
  return std::mismatch(text.rbegin(), text.rend(), other.native().rbegin(), other.native().rend())
             .first -
         text.rbegin();
}

}  // namespace

const Strings* SourceLines::lines_of(const fs::path& name) {
  constexpr uintmax_t kLargestSource = 16 << 20;
  if (list_) {
    for (const fs::path& file : std::exchange(list_, nullptr)()) {
      by_name_.emplace(file.filename(), file);
    }
  }
  const auto [first, last] = by_name_.equal_range(name.filename());
  const auto best = std::max_element(first, last, [&](const auto& one, const auto& other) {
    return common_ending(one.second, name) < common_ending(other.second, name);
  });
  if (std::error_code absent;
      best == last || fs::file_size(best->second, absent) > kLargestSource) {
    return nullptr;
  }
  const auto [place, is_new] = read_.try_emplace(best->second);
  if (is_new) {
    place->second = code_lines(read_file_or_empty(best->second));
  }
  return &place->second;
}

std::optional<Statement> SourceLines::at(const fs::path& name, size_t line) {
  constexpr size_t kLongest = 200;
  const Strings* all = lines_of(name);
  if (all == nullptr || line == 0 || line > all->size() || (*all)[line - 1].empty()) {
    return std::nullopt;
  }
  const auto own = all->begin() + static_cast<ptrdiff_t>(line - 1);
  Statement statement{own->substr(0, kLongest)};
  if (std::count(all->begin(), all->end(), *own) > 1) {
    const auto before = std::find_if(std::make_reverse_iterator(own), all->rend(),
                                     [](const std::string& text) { return text.size() > 1; });
    statement.context = before == all->rend() ? "" : before->substr(0, kLongest);
  }
  return statement;
}

}  // namespace archmatrix
