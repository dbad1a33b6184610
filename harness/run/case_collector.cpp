#include "harness/run/case_collector.h"

#include "harness/explain/complaints.h"
#include "harness/matrix/identity.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"

namespace archmatrix {
namespace {

std::vector<fs::path> own_programs(const Journal& journal, const fs::path& workspace) {
  std::vector<fs::path> programs;
  for (const StartedCode& start : journal.starts) {
    if (is_inside(start.file, workspace) &&
        std::find(programs.begin(), programs.end(), start.file) == programs.end()) {
      programs.push_back(start.file);
    }
  }
  return programs;
}

// The program that made each of a framework's reports; none unless they pair off.
std::vector<fs::path> programs_of(const Lister& lister, size_t reports,
                                  std::vector<fs::path> programs) {
  // A lone program made the report, though its framework may be a shared library.
  if (programs.size() > 1) {
    std::erase_if(programs, [&](const fs::path& program) {
      return !mentions(read_file_or_empty(program), lister.signature);
    });
  }
  return programs.size() == reports ? programs : std::vector<fs::path>();
}

bool runs_directly(const TestCase& test, const fs::path& folder, const fs::path& program) {
  std::error_code absent;
  return !test.command.empty() && fs::equivalent(folder / test.command[0], program, absent);
}

// Only forked children crashed, and the framework went on to report every case.
bool are_death_tests(const Journal& journal, const CaseReports& reports) {
  return std::all_of(journal.processes.begin(), journal.processes.end(),
                     [](const Process& process) {
                       return !process.crash || (process.is_forked && !process.rank);
                     }) &&
         std::any_of(reports.begin(), reports.end(), std::mem_fn(&CaseReport::failures)) &&
         std::none_of(reports.begin(), reports.end(), std::mem_fn(&CaseReport::is_cut_short));
}

void forget_failures(const std::map<std::string, std::string>& printed, SourceLines& sources,
                     Strings& identity) {
  for (const auto& [name, text] : printed) {
    std::erase(identity, mark::kCase + name);
    for (const std::string& site : complaints_in(text, sources).sites) {
      std::erase(identity, site);
    }
  }
}

}  // namespace

void CaseCollector::read(FinishedTest& finished, const std::string& output) {
  const RunRecord& run = finished.evidence.run;
  Result& result = finished.result;
  const TestCase& test = plan_.build.tests[finished.index];
  CaseReports reports;
  for (const std::string& xml : finished.evidence.junit_reports) {
    reports.push_back(read_junit(xml));
  }
  if (reports.empty()) {
    // make and the drivers turn a crash into a plain failure.
    const bool hides_crash =
        result.status == Status::kFail && run.journal.last_crashed() != nullptr;
    reports =
        read_reports(output, hides_crash ? Status::kCrash : result.status, !run.process.truncated);
  }
  // Discovery makes each case a test of its own, with its name as an argument.
  const bool is_one_case = reports.size() == 1 && reports[0].lister != nullptr &&
                           reports[0].ran == 1 && reports[0].planned.value_or(1) == 1 &&
                           test.command.size() > 1 && !test.read_verdict;
  if (is_one_case && !fails_run(result.status)) {
    return;
  }
  if (result.status == Status::kCrash && run.process.signal() == 0 &&
      are_death_tests(run.journal, reports)) {
    result.status = Status::kFail;
    result.reason = run.process.describe();
  }
  const bool is_steady = !run.process.timed_out || run.process.silence > run.process.time / 2;
  set_cases(result, reports, is_steady);
  if (std::any_of(reports.begin(), reports.end(), [](const CaseReport& report) {
        return wants_listing(report) || !report.doubted.empty();
      })) {
    unfinished_.push_back({finished.index, std::move(reports),
                           own_programs(run.journal, workspace_), finished.folder,
                           std::move(finished.environment), is_steady});
  }
}

void CaseCollector::list(const Unfinished& test, const fs::path& program, const Lister& lister,
                         const Strings& more, Executor& executor,
                         const std::function<bool(const std::string&)>& take) const {
  // A program that ignores its arguments runs its tests again.
  constexpr Seconds kLongestListing{10};
  TestCommand command = plan_.command_for(test.index, test.folder, test.environment);
  command.timeout = std::min(command.timeout, kLongestListing);
  command.is_explained = false;
  command.may_watch = false;
  const Strings arguments =
      runs_directly(command.test, test.folder, program) ? command.arguments : Strings{program};
  for (const Strings& options : lister.options) {
    command.arguments = arguments;
    append(command.arguments, options);
    append(command.arguments, more);
    if (take(executor.run(command).process.output)) {
      return;
    }
  }
}

void CaseCollector::complete(Executor& executor, Scheduler& scheduler, SourceLines& sources,
                             JudgedTests& rows) {
  for (Unfinished& test : unfinished_) {
    std::map<const Lister*, std::vector<CaseReport*>> by_framework;
    for (CaseReport& report : test.reports) {
      by_framework[report.lister].push_back(&report);
    }
    by_framework.erase(nullptr);
    Result& result = rows.at(test.index).result;
    try {
      const Scheduler::Grant turn = scheduler.acquire(plan_.tests[test.index].demand);
      for (const auto& [lister, reports] : by_framework) {
        const std::vector<fs::path> programs = programs_of(*lister, reports.size(), test.programs);
        for (size_t at = 0; at < programs.size(); ++at) {
          CaseReport& report = *reports[at];
          if (wants_listing(report)) {
            list(test, programs[at], *lister, report.order_options, executor,
                 [&](const std::string& listing) { return add_listing(report, listing); });
          }
          if (!report.doubted.empty()) {
            list(test, programs[at], *lister, {lister->may_fail}, executor,
                 [&](const std::string& listing) {
                   CaseReport tried = report;
                   const auto excused = excuse_listed(tried, listing);
                   // With a filter of the test's own, the list may have other cases too.
                   if (excused.empty() || tried.failures() == 0) {
                     return false;
                   }
                   report = std::move(tried);
                   forget_failures(excused, sources, result.identity);
                   return true;
                 });
          }
        }
      }
    } catch (const Error&) {
      // The cases that the output names stand, with a note.
    } catch (const Interrupted&) {
      return;
    }
    set_cases(result, test.reports, test.is_steady);
  }
}

}  // namespace archmatrix
