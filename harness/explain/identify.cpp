#include "harness/explain/identify.h"

#include <fmt/core.h>

#include <set>

#include "harness/cases/report.h"
#include "harness/matrix/identity.h"
#include "harness/support/pattern.h"

namespace archmatrix {
namespace {

using Marks = std::set<std::string>;

constexpr size_t kLongestMessage = 200;
// More than this many different lines are a flood of values, and tell nothing.
constexpr size_t kMostMessages = 200;

enum class Tone { kNone, kComplains, kFails };

// What a line says of itself. A compiler's warning, and the source that it quotes, say nothing.
Tone tone_of(const std::string& line) {
  static const Strings failing = words("fail fails failed failure assert assertion panic");
  static const Strings complaining =
      words("error fatal expected unexpected mismatch wrong bad invalid corrupt differ differs");
  static const Strings harmless = words("ok pass passed passes xfail skip skipped todo");
  Strings said = words(lower_case(line.substr(0, 2 * kLongestMessage)), " \t:,;()[]{}<>!*#='\"`");
  for (std::string& word : said) {
    word.resize(word.find_last_not_of('.') + 1);
  }
  if (said.empty() || mentions(line, ": warning: ") || mentions(line, ": note: ") ||
      (said.size() > 1 && said[1] == "|")) {
    return Tone::kNone;
  }
  if (line.starts_with("not ok")) {
    return contains(said, "todo") ? Tone::kNone : Tone::kFails;
  }
  if (contains(harmless, said.front()) || contains(harmless, said.back()) ||
      contains(said, "todo")) {
    return Tone::kNone;
  }
  const auto says_any = [&](const Strings& these) {
    return std::find_first_of(said.begin(), said.end(), these.begin(), these.end()) != said.end();
  };
  return says_any(failing) ? Tone::kFails : says_any(complaining) ? Tone::kComplains : Tone::kNone;
}

// "3 tests failed", "2 of 9 failed", "# FAIL: 1", "passed: 4, failed: 2". These change as cases are
// mended.
bool is_tally(const std::string& line) {
  static const Pattern count(
      "^[^a-z0-9]*[0-9]+( *(/|of|out of) *[0-9]+)? +([a-z()]+ +){0,2}fail|"
      "[0-9] +(tests?|cases?|checks?|assertions?|test\\(s\\)) +fail|(^|[,;|:] *)[0-9]+ "
      "+fail(ed|ures?)($|[ ,.])|"
      "fail(ed|ures?)? *[:=] *[0-9]+($|[ ,;)])|fail(ed|ures?)[]: ]+[0-9]+( *(/|of) *[0-9]+)? "
      "+(tests?|cases?|checks?)");
  return count.found_in(lower_case(line.substr(0, 2 * kLongestMessage)));
}

// The first "file:line", "file(line)" or "file line N" that is in the project's sources.
std::optional<Statement> statement_in(const std::string& line, SourceLines& sources) {
  Strings parts = words(line.substr(0, 4 * kLongestMessage), " \t:,()[]'\"");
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

std::string with_context(const Statement& statement) {
  return statement.text + (statement.context.empty() ? "" : mark::kAfter + statement.context);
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
      .substr(0, kLongestMessage);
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

struct Complaints {
  Marks assertions;
  Marks messages;
  Marks failed_goals;
  std::string exit_status;  // of make's command, where make hides it
  std::string last_complaint;
};

Complaints complaints_in(const std::string& output, SourceLines& sources) {
  Complaints found;
  for (const std::string& line : lines(without_colours(output))) {
    if (const std::optional<std::string> goal = failed_goal_in(line)) {
      found.failed_goals.insert(fmt::format("{}make cannot finish {}", mark::kMessage, *goal));
      found.exit_status = line.substr(line.rfind("] ") + 2);
      continue;
    }
    const Tone tone = tone_of(line);
    if (tone == Tone::kNone || line.starts_with("make")) {
      continue;
    }
    std::optional<Statement> statement = statement_in(line, sources);
    if (const std::optional<std::string> expression = asserted_in(line)) {
      statement = {*expression, statement ? statement->context : ""};
    }
    if (statement) {
      found.assertions.insert(mark::kAssertion + with_context(*statement));
    } else if (found.messages.size() <= kMostMessages && !is_tally(line)) {
      found.last_complaint =
          mark::kMessage + join(words(steady_message(line.substr(0, 2 * kLongestMessage))), " ")
                               .substr(0, kLongestMessage);
      if (tone == Tone::kFails) {
        found.messages.insert(found.last_complaint);
      }
    }
  }
  if (found.messages.size() > kMostMessages) {
    found.messages = {mark::kVaries};
  }
  return found;
}

std::string crash_mark(const CrashSite& crash, SourceLines& sources) {
  // The line on which the stack runs out depends on where it began.
  if (crash.is_stack_overflow) {
    return mark::kCrash + std::string("by stack overflow");
  }
  if (const std::optional<Statement> statement = statement_in(crash.site, sources)) {
    return fmt::format("{}at {}", mark::kCrash, with_context(*statement));
  }
  return fmt::format(
      "{}by {}{}", mark::kCrash, crash.signal,
      crash.site.empty() ? "" : " in " + crash.site.substr(0, crash.site.rfind(' ')));
}

Strings printable_marks(const Marks& marks) {
  Marks plain;
  for (const std::string& one : marks) {
    plain.insert(one_line(one));
  }
  return {plain.begin(), plain.end()};
}

}  // namespace

Strings identify_failure(const Result& result, const std::string& output,
                         const std::vector<CrashSite>& crashes, SourceLines& sources) {
  Marks marks;
  bool has_dead_case = false;
  for (const CaseResult& one : result.cases) {
    if (is_failure(one.status)) {
      marks.insert(mark::kCase + one.name);
    }
    has_dead_case = has_dead_case || one.status == Status::kCrash || one.status == Status::kNotRun;
  }
  const bool has_failing_case = !marks.empty();
  Complaints complaints = complaints_in(output, sources);
  const bool has_asserted = mentions(output, "Assertion `");
  for (const CrashSite& crash : crashes) {
    // Where a framework reports every case, a child's crash is a death test's. A failed assertion
    // is its own site.
    if ((crash.is_fatal || has_dead_case || result.cases.empty()) &&
        !(has_asserted && crash.signal == "SIGABRT")) {
      marks.insert(crash_mark(crash, sources));
    }
  }
  marks.merge(complaints.assertions);
  if (!has_failing_case) {
    marks.merge(complaints.messages);
  }
  if (result.status == Status::kTimeout) {
    // Where it hangs depends on the moment.
    marks.insert("timeout");
  } else if (marks.empty() && !complaints.last_complaint.empty()) {
    marks.insert(complaints.last_complaint);
  } else if (marks.empty()) {
    marks.insert(mark::kEnding +
                 (complaints.exit_status.empty() ? result.reason : complaints.exit_status));
  }
  marks.merge(complaints.failed_goals);
  return printable_marks(marks);
}

Strings identify_build_failure(const UserPaths& paths, const BuildFailure& failure) {
  Marks marks;
  for (const std::string& line : lines(paths.generalise(failure.log))) {
    const size_t error = line.find("error: ");
    const size_t symbol =
        std::min(line.find("undefined reference to "), line.find("multiple definition of "));
    if (symbol != line.npos) {
      marks.insert(mark::kBuild + line.substr(symbol, line.find(';', symbol) - symbol));
    } else if (error != line.npos && !line.starts_with(' ') && !line.starts_with("collect2")) {
      const fs::path file = line.substr(0, line.find(':'));
      marks.insert(fmt::format("{}{}: {}", mark::kBuild, file.filename().string(),
                               steady_message(line.substr(error, kLongestMessage))));
    }
  }
  if (marks.empty()) {
    marks.insert(mark::kBuild +
                 steady_message(paths.generalise(failure.diagnostic)).substr(0, kLongestMessage));
  }
  return printable_marks(marks);
}

}  // namespace archmatrix
