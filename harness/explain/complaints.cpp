#include "harness/explain/complaints.h"

#include <fmt/core.h>

#include "harness/cases/report.h"
#include "harness/matrix/identity.h"
#include "harness/support/pattern.h"

namespace archmatrix {
namespace {

enum class Tone { kNone, kComplains, kFails };

// "name: error (exit status 1)" and "ERROR: name" are verdicts. "error: bad input" may be what a
// passing test provokes.
bool is_error_verdict(const Strings& said, const std::string& line) {
  return (said.size() == 2 && line.starts_with("ERROR")) ||
         (said.size() > 1 && said[1] == "error" &&
          (said.size() == 2 || mentions(line, "error ("))) ||
         (said.size() > 1 && line.ends_with("ERROR"));
}

// What a line says of itself. A compiler's warning, and the source that it quotes, say nothing.
Tone tone_of(const std::string& line) {
  static const Strings failing = words("fail fails failed failure failures assert assertion panic");
  static const Strings complaining = words(
      "error errors fatal expected unexpected mismatch wrong bad invalid corrupt differ differs");
  static const Strings harmless = words("ok pass passed passes xfail skip skipped todo");
  Strings said = words(lower_case(line), " \t:,;()[]{}<>!*#='\"`");
  for (std::string& word : said) {
    word.resize(word.find_last_not_of('.') + 1);
  }
  std::erase(said, "");
  if (said.empty() || mentions(line, ": warning: ") || mentions(line, ": note: ") ||
      (said.size() > 1 && said[1] == "|") || contains(said, "todo")) {
    return Tone::kNone;
  }
  if (said.size() > 1 && said[0] == "not" && said[1] == "ok") {
    return Tone::kFails;
  }
  const auto says_any = [&](const Strings& these) {
    return std::find_first_of(said.begin(), said.end(), these.begin(), these.end()) != said.end();
  };
  // A tally may open or close with its passes.
  const bool has_number = std::any_of(said.begin(), said.end(),
                                      [](const std::string& word) { return leading_number(word); });
  if (said.front() == "ok" || said.back() == "ok" ||
      ((contains(harmless, said.front()) || contains(harmless, said.back())) &&
       !(has_number && mentions(line, ",")))) {
    return Tone::kNone;
  }
  return says_any(failing) || is_error_verdict(said, line) ? Tone::kFails
         : says_any(complaining)                           ? Tone::kComplains
                                                           : Tone::kNone;
}

// The number of failures in a line such as "3 tests failed", "2 of 9 failed", "# FAIL: 1" or
// "1 failure; 2 errors". Nothing for any other line.
std::optional<size_t> tally_in(const std::string& line) {
  static const Pattern number_first(
      "(^|[^a-z0-9_.:-]|: )([0-9]+)( *(/|of|out of) *[0-9]+)? "
      "+((tests?|cases?|checks?|assertions?|test\\(s\\)) +){0,2}"
      "(fail[a-z]*|errors?)");
  static const Pattern number_last(
      "(fail[a-z]*|errors?)( *[:=] *([0-9]+)($|[,;)]| +[a-z]+ *[:=])|[]: ]+([0-9]+)( *(/|of) "
      "*[0-9]+)? +(tests?|cases?|checks?))");
  static const Pattern one_of_them("(test|case|check|step|line) #?[0-9]+:? +(fail|error)");
  std::string rest = lower_case(line);
  std::optional<size_t> total;
  if (one_of_them.found_in(rest)) {
    return total;
  }
  const bool numbers_follow = number_last.found_in(rest);
  while (const auto match = (numbers_follow ? number_last : number_first).match(rest)) {
    const std::string number = numbers_follow ? (*match)[3] + (*match)[5] : (*match)[2];
    total = total.value_or(0) + leading_number(number).value_or(0);
    rest.erase(0, rest.find(match->front()) + match->front().size());
  }
  return total;
}

// What assert() prints: "prog: t.c:9: main: Assertion `a == b' failed."
std::optional<std::string> asserted_in(const std::string& line) {
  constexpr std::string_view kOpening = "Assertion `";
  const size_t start = line.find(kOpening);
  const size_t end = line.rfind("' failed");
  if (start == line.npos || end == line.npos || end < start) {
    return std::nullopt;
  }
  return line.substr(start + kOpening.size(), end - start - kOpening.size())
      .substr(0, kLongestMark);
}

// make names the goal whose command failed: "make: *** [Makefile:3: check] Error 1".
std::optional<std::string> failed_goal_in(const std::string& line) {
  const size_t end = line.rfind("] ");
  if (!mentions(line, ": *** [") || end == line.npos) {
    return std::nullopt;
  }
  const size_t start = line.find_last_of(" [", end) + 1;
  return line.substr(start, end - start);
}

// What a framework reports beside its cases, or inside one that has failed already.
bool is_event(const std::string& line) {
  static const Strings phrases{"C++ exception", "failed with exception", "[  FAILED  ] GROUP "};
  const bool is_subtest =
      line.starts_with(' ') && trim(line).starts_with("not ok") && !mentions(line, "TODO");
  return is_subtest || std::any_of(phrases.begin(), phrases.end(), [&](const std::string& phrase) {
           return mentions(line, phrase);
         });
}

// Without the file's name, which a mark must outlive.
std::string message_mark(const std::string& line, bool names_file) {
  Strings parts = words(steady_message(line));
  if (names_file) {
    std::erase_if(parts, [](const std::string& part) {
      return mentions(part, ".c") || mentions(part, ".h");
    });
  }
  return mark::kMessage + join(parts, " ").substr(0, kLongestMark);
}

class ComplaintReader {
 public:
  explicit ComplaintReader(SourceLines& sources) : sources_(sources) {}

  void read(const std::string& line) {
    if (const std::optional<std::string> goal = failed_goal_in(line)) {
      found_.goals.insert(fmt::format("{}make cannot finish {}", mark::kMessage, *goal));
      found_.exit_status = line.substr(line.rfind("] ") + 2);
    } else if (is_difference(line)) {
      add_message(message_mark(line, false));
    } else if (is_event(line)) {
      found_.sites.insert(message_mark(line, false));
    } else if (const Tone tone = tone_of(line); tone != Tone::kNone && !line.starts_with("make")) {
      ends_with_complaint_ = false;
      read_complaint(line, tone);
    } else if (!line.starts_with("make")) {
      ends_with_complaint_ = false;
    }
  }

  Complaints finish() {
    // However mild, a test's last words are about its failure.
    if (ends_with_complaint_) {
      add_message(found_.last_complaint);
    }
    if (found_.messages.size() > kMostMessages) {
      found_.messages = {mark::kVaries, mark::kMessage + std::string("too many to list")};
    } else if (failures_ > 0) {
      found_.messages.insert(mark::kCount + std::to_string(failures_));
    }
    return std::move(found_);
  }

 private:
  static constexpr size_t kMostMessages = 200;

  // Many tests are a `diff` of their output with what it should be.
  bool is_difference(const std::string& line) {
    const bool is_header =
        line.starts_with("@@ -") ||
        (line.find_first_not_of("0123456789,acd") == line.npos && line.size() > 2 &&
         leading_number(line) && line.find_first_of("acd") != line.npos);
    is_in_diff_ = is_header || (is_in_diff_ && mentions("+-<> \\", line.substr(0, 1)));
    return is_in_diff_ && !is_header && mentions("+-<>", line.substr(0, 1)) &&
           !line.starts_with("---") && !line.starts_with("+++");
  }

  void add_message(const std::string& message) {
    if (found_.messages.size() <= kMostMessages) {
      found_.messages.insert(message);
    }
  }

  void read_complaint(const std::string& line, Tone tone) {
    const std::optional<Statement> statement = statement_in(line, sources_);
    if (const std::optional<std::string> expression = asserted_in(line)) {
      found_.sites.insert(mark::kAssertion +
                          text_for_mark({*expression, statement ? statement->context : ""}));
    } else if (statement) {
      // A framework says "failed", or "ERROR" in capitals. The rest may be a log.
      (tone == Tone::kFails || mentions(line, " ERROR: ") ? found_.sites : found_.logged_sites)
          .insert(mark::kAssertion + text_for_mark(*statement));
      // One line of a helper may report many failures.
      add_message(message_mark(line, true));
    } else if (const std::string message = message_mark(line, false);
               found_.messages.size() > kMostMessages || found_.messages.contains(message)) {
      return;
    } else if (const std::optional<size_t> count = tally_in(line)) {
      failures_ = std::max(failures_, *count);
    } else {
      found_.last_complaint = message;
      ends_with_complaint_ = true;
      if (tone == Tone::kFails) {
        add_message(message);
      }
    }
  }

  SourceLines& sources_;
  Complaints found_;
  size_t failures_ = 0;
  bool is_in_diff_ = false;
  bool ends_with_complaint_ = false;
};

}  // namespace

Complaints complaints_in(const std::string& output, SourceLines& sources) {
  ComplaintReader reader(sources);
  for (const std::string& line : lines(without_colours(output))) {
    reader.read(line.substr(0, 4 * kLongestMark));
  }
  return reader.finish();
}

std::optional<Statement> statement_in(const std::string& line, SourceLines& sources) {
  Strings parts = words(line, " \t:,()[]'\"");
  std::erase_if(parts, [](const std::string& part) { return part == "line" || part == "at"; });
  for (size_t at = 0; at + 1 < parts.size(); ++at) {
    if (const std::optional<size_t> number = leading_number(parts[at + 1]);
        number && mentions(parts[at], ".")) {
      if (std::optional<Statement> statement = sources.at(parts[at], *number)) {
        return statement;
      }
    }
  }
  return std::nullopt;
}

std::string text_for_mark(const Statement& statement) {
  return statement.text + (statement.context.empty() ? "" : mark::kAfter + statement.context);
}

}  // namespace archmatrix
