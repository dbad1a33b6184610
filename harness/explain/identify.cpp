#include "harness/explain/identify.h"

#include <fmt/core.h>

#include <set>

#include "harness/explain/complaints.h"
#include "harness/matrix/identity.h"

namespace archmatrix {
namespace {

using Marks = std::set<std::string>;

// One assertion or load in a helper serves many callers. The helper's own name is left out, since
// it may change.
std::string caller_of(const CrashSite& crash, SourceLines& sources) {
  const std::optional<Statement> call = statement_in(crash.caller, sources);
  const std::string function = crash.site.substr(0, crash.site.find_first_of("( <"));
  const std::string name = function.substr(function.rfind(':') + 1);
  return call && !name.empty() ? mark::kFrom + replace_all(call->text, name + "(", "…(") : "";
}

std::string crash_mark(const CrashSite& crash, SourceLines& sources) {
  // The line on which the stack runs out depends on where it began.
  if (crash.is_stack_overflow) {
    return mark::kCrash + std::string("by stack overflow");
  }
  if (const std::optional<Statement> statement = statement_in(crash.site, sources)) {
    return fmt::format("{}at {}{}", mark::kCrash, text_for_mark(*statement),
                       caller_of(crash, sources));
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

Strings identify_failure(const Result& result, const std::string& output, const Deaths& deaths,
                         SourceLines& sources) {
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
  for (const CrashSite& crash : deaths.crashes) {
    if (crash.signal == "SIGABRT" && mentions(output, "Assertion `")) {
      // The assertion is its own site.
      if (const std::string caller = caller_of(crash, sources); !caller.empty()) {
        marks.insert(mark::kAssertion + ("in a call" + caller));
      }
    } else if (crash.is_fatal || has_dead_case || result.cases.empty()) {
      // Otherwise a framework has reported every case, and this is a death test's child.
      marks.insert(crash_mark(crash, sources));
    }
  }
  marks.merge(complaints.sites);
  if (!has_failing_case) {
    marks.merge(complaints.logged_sites);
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
  marks.merge(complaints.goals);
  for (const std::string& program : has_failing_case ? Strings{} : deaths.failed_programs) {
    marks.insert("program " + program);
  }
  marks.insert(result.identity.begin(), result.identity.end());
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
                               steady_message(line.substr(error, kLongestMark))));
    }
  }
  if (marks.empty()) {
    marks.insert(mark::kBuild +
                 steady_message(paths.generalise(failure.diagnostic)).substr(0, kLongestMark));
  }
  return printable_marks(marks);
}

}  // namespace archmatrix
