#include "harness/check/renames.h"

#include "harness/matrix/identity.h"

namespace archmatrix {
namespace {

// "f(a, 1)" has the shape "_(_,1)", and the names f and a.
struct Phrase {
  std::string shape;
  Strings names;
};

Phrase phrase_of(const std::string& text) {
  const auto is_letter = [&](size_t at) {
    return std::isalpha(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_';
  };
  const auto is_digit = [&](size_t at) {
    return std::isdigit(static_cast<unsigned char>(text[at])) != 0;
  };
  Phrase phrase;
  for (size_t start = 0, end = 0; start < text.size(); start = end) {
    // Files and programs have hyphens in their names.
    while (is_letter(end) || is_digit(end) ||
           (end > start && text[end] == '-' && is_letter(end + 1))) {
      ++end;
    }
    end = std::max(end, start + 1);
    if (is_letter(start)) {
      phrase.names.push_back(text.substr(start, end - start));
    }
    phrase.shape += is_letter(start) ? "_" : trim(text.substr(start, end - start));
  }
  return phrase;
}

using NamePairs = std::set<std::pair<std::string, std::string>>;

// The names that differ between lines of one shape.
NamePairs replaced_names(const Versions& lines) {
  std::multimap<std::string, Strings> unmatched;
  for (const std::string& line : lines.before) {
    const Phrase old = phrase_of(line);
    unmatched.emplace(old.shape, old.names);
  }
  NamePairs pairs;
  for (const std::string& line : lines.after) {
    const Phrase now = phrase_of(line);
    const auto old = unmatched.lower_bound(now.shape);
    if (old == unmatched.end() || old->first != now.shape) {
      continue;
    }
    for (size_t at = 0; at < now.names.size(); ++at) {
      if (old->second[at] != now.names[at]) {
        pairs.emplace(old->second[at], now.names[at]);
      }
    }
    unmatched.erase(old);
  }
  return pairs;
}

std::set<std::string> names_in(const Strings& lines) {
  const Strings names = phrase_of(join(lines, "\n")).names;
  return {names.begin(), names.end()};
}

// The first line of code from this one, up or down, without its spaces.
std::string nearest_code(const Strings& lines, size_t from, int step) {
  for (size_t at = from; at < lines.size(); at += static_cast<size_t>(step)) {
    if (std::string code = join(words(lines[at].substr(0, lines[at].find("//"))), "");
        code.size() > 1 && !code.starts_with("/*")) {
      return code;
    }
  }
  return "";
}

}  // namespace

Renames::Renames(const Hunks& hunks) {
  std::map<const Versions*, NamePairs> by_file;
  for (const Hunk& hunk : hunks.all()) {
    if (!hunk.is_whole_file()) {
      by_file[&hunks.file_of(hunk)].merge(replaced_names(hunks.lines_of(hunk)));
      const auto& [before, after] = hunks.file_of(hunk);
      const size_t end = hunk.new_start + hunk.new_count;
      neighbours_.push_back({nearest_code(after, end, 1),
                             nearest_code(before, hunk.old_start + hunk.old_count - 1, -1),
                             nearest_code(after, end - 1, -1)});
    } else if (!hunk.old_name.empty()) {
      pairs_.merge(replaced_names({{hunk.old_name}, {fs::path(hunk.file).filename()}}));
    }
  }
  for (const auto& [file, pairs] : by_file) {
    const std::set<std::string> before = names_in(file->before);
    const std::set<std::string> after = names_in(file->after);
    for (const auto& [old, now] : pairs) {
      // Where both names stay in use, the change means something else by the line.
      if (!after.contains(old) || !before.contains(now)) {
        pairs_.emplace(old, now);
      }
    }
  }
}

bool Renames::is_renamed(const std::string& before, const std::string& after) const {
  const NamePairs needed = replaced_names({{before}, {after}});
  return !needed.empty() &&
         std::includes(pairs_.begin(), pairs_.end(), needed.begin(), needed.end());
}

bool Renames::has_new_neighbour(const std::string& before, const std::string& after) const {
  // The mark without its context, the statement, and the context.
  const auto parts_of = [](const std::string& one) {
    const size_t end = std::min(one.find(mark::kFrom), one.size());
    const size_t start = std::min(one.find(mark::kAfter), end);
    const std::string own = one.substr(0, start);
    const size_t opening =
        own.starts_with(mark::kCrash) ? std::string_view("crash at ").size() : own.find(' ') + 1;
    return Strings{own + one.substr(end),
                   join(words(own.substr(std::min(opening, own.size()))), ""),
                   join(words(replace_all(one.substr(start, end - start), mark::kAfter, "")), "")};
  };
  const Strings old = parts_of(before);
  const Strings now = parts_of(after);
  return old[0] == now[0] &&
         std::any_of(neighbours_.begin(), neighbours_.end(), [&](const Strings& hunk) {
           return mentions(hunk[0], now[1]) && hunk[1].starts_with(old[2]) &&
                  hunk[2].starts_with(now[2]);
         });
}

void Renames::carry_over(Strings& before, const Result& now) const {
  Strings vanished = before;
  std::erase_if(vanished, [&](const std::string& old) {
    return contains(now.identity, old) ||
           std::any_of(now.cases.begin(), now.cases.end(),
                       [&](const CaseResult& one) { return mark::kCase + one.name == old; });
  });
  for (const std::string& one : new_marks(before, now)) {
    const auto old = std::find_if(vanished.begin(), vanished.end(), [&](const std::string& mark) {
      return is_renamed(mark, one) || has_new_neighbour(mark, one);
    });
    if (old != vanished.end()) {
      vanished.erase(old);
      before.push_back(one);
    }
  }
}

}  // namespace archmatrix
