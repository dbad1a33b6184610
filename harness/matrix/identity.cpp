#include "harness/matrix/identity.h"

#include <fmt/core.h>

#include <set>

namespace archmatrix {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kHexDigits = "0123456789abcdef";
constexpr std::string_view kTokenEnds = " \t=,;:()[]{}<>'\"`";

bool is_made_of(std::string_view text, std::string_view letters) {
  return !text.empty() && text.find_first_not_of(letters) == text.npos;
}

bool is_unit_of_time(std::string_view word) {
  static const Strings units = words("ns us µs ms s sec secs second seconds msec usec");
  return contains(units, word.substr(0, word.find('.')));
}

// A word in lower case, with its neighbours.
struct Token {
  std::string_view previous;
  std::string_view text;
  std::string_view next;
};

bool differs_between_runs(const Token& token) {
  constexpr size_t kShortestAddress = std::string_view("0x100000").size();
  const std::string_view text = token.text;
  const size_t number_end = std::min(text.find_first_not_of("0123456789."), text.size());
  return (text.starts_with("0x") && text.size() >= kShortestAddress) || text.starts_with("/tmp/") ||
         text.starts_with("/dev/shm/") ||
         (number_end > 0 &&
          is_unit_of_time(number_end == text.size() ? token.next : text.substr(number_end)));
}

bool is_value(const Token& token) {
  static const Strings dates =
      words("mon tue wed thu fri sat sun jan feb mar apr may jun jul aug sep oct nov dec");
  static const Strings counters = words("test case check step testcase subtest");
  constexpr size_t kLongestIndex = 3;
  const std::string_view text = token.text;
  const size_t digit = text.find_first_of(kDigits);
  if (digit == text.npos) {
    return contains(dates, text) || (text.size() == 2 && is_made_of(text, kHexDigits));
  }
  // In "test 3 failed", the number is the only name.
  static const Strings verdicts = words("fail fails failed failure error expected got");
  if (contains(counters, token.previous) && text.size() <= kLongestIndex + digit &&
      (token.next.empty() ||
       contains(verdicts, token.next.substr(0, token.next.find_first_of(".!"))))) {
    return false;
  }
  // A name such as crc32 or test_12 ends in a few digits. A process id has more.
  const auto digits = std::count_if(text.begin(), text.end(), [](char letter) {
    return mentions(kDigits, {&letter, 1});
  });
  return digit == 0 || is_made_of(text.substr(0, digit), "+-#.") || is_made_of(text, kHexDigits) ||
         static_cast<size_t>(digits) > kLongestIndex;
}

std::string masked(std::string_view text, const std::function<bool(const Token&)>& hides) {
  const std::string lower = lower_case(std::string(text));
  const auto token_from = [&](size_t from) {
    const size_t start = std::min(lower.find_first_not_of(kTokenEnds, from), lower.size());
    return std::string_view(lower).substr(start, lower.find_first_of(kTokenEnds, start) - start);
  };
  std::string shown;
  size_t copied = 0;
  bool was_hidden = false;
  for (Token token{"", token_from(0), ""}; !token.text.empty();
       token = {token.text, token.next, ""}) {
    const auto start = static_cast<size_t>(token.text.data() - lower.data());
    token.next = token_from(start + token.text.size());
    const bool is_hidden = hides(token) || (was_hidden && is_unit_of_time(token.text));
    // A run of values, such as a dump of bytes, becomes one.
    if (!is_hidden || !was_hidden) {
      shown += text.substr(copied, start - copied);
      shown += is_hidden ? "#" : text.substr(start, token.text.size());
    }
    was_hidden = is_hidden;
    copied = start + token.text.size();
  }
  return shown.append(text.substr(copied));
}

// A formatter changes the spaces.
std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

bool is_loose(const std::string& one) {
  return one.starts_with(mark::kMessage) || one.starts_with(mark::kEnding) ||
         one.starts_with(mark::kCount);
}

// Adding or removing a case changes only one of the two numbers.
bool ends_no_sooner(const std::string& now, const Strings& before) {
  const auto numbers_of = [](const std::string& one) {
    char* rest = nullptr;
    const unsigned long reached = std::strtoul(&one[one.find(':') + 1], &rest, 10);
    return std::pair(reached, std::strtoul(rest, nullptr, 10));
  };
  const auto [reached, left] = numbers_of(now);
  std::optional<bool> is_met;
  for (const std::string& old : before) {
    if (old.starts_with(mark::kReach)) {
      const auto [old_reached, old_left] = numbers_of(old);
      is_met = is_met.value_or(false) || reached >= old_reached || left <= old_left;
    }
  }
  return is_met.value_or(true);
}

}  // namespace

std::string steady_name(std::string_view text) {
  return masked(text, differs_between_runs);
}

std::string steady_message(std::string_view text) {
  return masked(text,
                [](const Token& token) { return differs_between_runs(token) || is_value(token); });
}

Strings new_marks(const Strings& before, const Result& now) {
  std::set<std::string> present;
  for (const CaseResult& one : now.cases) {
    present.insert(mark::kCase + one.name);
  }
  const auto without_context = [](const std::string& one) {
    return without_spaces(one.substr(0, std::min(one.find(mark::kAfter), one.find(mark::kFrom))));
  };
  const auto shape_of = [](const std::string& name) {
    return replace_all(steady_message(name.substr(std::string_view(mark::kCase).size() - 1)),
                       " (#)", "");
  };
  const auto count_in = [](const std::string& one) {
    return one.starts_with(mark::kCount) ? std::strtoul(&one[one.find(' ')], nullptr, 10) : 0;
  };
  size_t old_count = 0;
  std::set<std::string> whole;
  std::set<std::string> bare;
  // A case whose name holds a value or its own number comes back under another name.
  std::multiset<std::string> vanished;
  for (const std::string& old : before) {
    old_count = std::max(old_count, count_in(old));
    whole.insert(without_spaces(old));
    bare.insert(without_context(old));
    if (old.starts_with(mark::kCase) && !present.contains(old)) {
      vanished.insert(shape_of(old));
    }
  }
  const bool varies = contains(before, mark::kVaries);
  Strings fresh;
  for (const std::string& one : now.identity) {
    const bool is_old =
        one == mark::kVaries || (one.starts_with(mark::kReach) && ends_no_sooner(one, before)) ||
        (varies && is_loose(one)) || whole.contains(without_spaces(one)) ||
        (count_in(one) > 0 && count_in(one) <= old_count) || whole.contains(without_context(one)) ||
        bare.contains(without_spaces(one)) ||
        (one.starts_with(mark::kCase) && !vanished.extract(shape_of(one)).empty());
    if (!is_old) {
      fresh.push_back(one);
    }
  }
  return fresh;
}

void tell_new_marks(Result& result, const Strings& marks) {
  constexpr size_t kMostShown = 6;
  Strings shown(marks.begin(),
                marks.begin() + static_cast<ptrdiff_t>(std::min(marks.size(), kMostShown)));
  if (marks.size() > kMostShown) {
    shown.push_back(fmt::format("… and {} more", marks.size() - kMostShown));
  }
  result.drop_detail(kNewMarksDetail);
  result.details.insert(result.details.begin(), {kNewMarksDetail, join(shown, "\n")});
}

void widen_identity(Strings& identity, const Strings& other_run) {
  const auto loose_marks = [](Strings marks) {
    std::erase_if(marks, std::not_fn(is_loose));
    return marks;
  };
  std::set<std::string> all(identity.begin(), identity.end());
  all.insert(other_run.begin(), other_run.end());
  if (!identity.empty() && !other_run.empty() && loose_marks(identity) != loose_marks(other_run)) {
    all.insert(mark::kVaries);
  }
  if (all.contains(mark::kVaries)) {
    std::erase_if(all, is_loose);
  }
  identity.assign(all.begin(), all.end());
}

}  // namespace archmatrix
