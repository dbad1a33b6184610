#include "harness/explain/failure.h"

#include "harness/explain/backtrace.h"
#include "harness/explain/crash.h"
#include "harness/explain/libraries.h"
#include "harness/project/command_line.h"
#include "harness/support/error.h"
#include "harness/support/file_state.h"

namespace archmatrix {
namespace {

constexpr size_t kMostFailedCalls = 3;
constexpr size_t kMostBlocks = 12;

struct CrashReport {
  std::string sentence;
  Backtrace trace;
};

// Ranks or threads that are in the same state are shown once.
struct Block {
  std::string label;
  std::string text;
  Strings subjects;
};

std::string paragraphs(Strings parts) {
  std::erase(parts, "");
  return join(parts, "\n");
}

std::string rank_name(const Process& process) {
  return fmt::format("rank {}", process.rank.value_or(0));
}

// "mlock of 4096 bytes at 0x4000 → EPERM"
std::string describe_call(const FailedCall& call) {
  if (!call.broken_rule.empty()) {
    return fmt::format("{} {:#x} is not a multiple of {} → {}", call.broken_rule, call.address,
                       call.length, call.error);
  }
  return fmt::format("{}{}{}{} → {}", call.call, call.name.empty() ? "" : " of " + call.name,
                     call.length == 0 ? "" : fmt::format(" of {} bytes", call.length),
                     call.address == 0 ? "" : fmt::format(" at {:#x}", call.address), call.error);
}

Strings failed_programs(const BuiltProject& built, const Journal& journal) {
  Strings names;
  for (const Process& process : journal.processes) {
    if (process.exit_status.value_or(0) != 0 &&
        process.program != journal.processes.front().program && !process.rank &&
        is_inside(process.program, built.workspace().folder)) {
      add_once(names, process.program.filename());
    }
  }
  return names;
}

class Explanation {
 public:
  Explanation(const BuiltProject& built, const RunRecord& run, CodeFiles& files, Result& result)
      : built_(built),
        output_(run.process.output),
        journal_(run.journal),
        files_(files),
        result_(result),
        // Earlier crashes may be a death test's.
        culprit_(journal_.failed_rank() != nullptr ? journal_.failed_rank()
                                                   : journal_.last_crashed()) {}

  void add_details() {
    if (const Process* cause = journal_.failed_rank()) {
      add("ranks",
          fmt::format("{} of {} was the first to fail", rank_name(*cause), journal_.ranks.size()));
    }
    add("libraries", join(library_troubles(built_, journal_, output_, files_), "\n"));
    add_failure();
    add_victims();
    add_threads();
    for (size_t index = 0; index < std::min(blocks_.size(), kMostBlocks); ++index) {
      const Block& block = blocks_[index];
      const Strings others(block.subjects.begin() + 1, block.subjects.end());
      add(block.label,
          paragraphs({block.subjects[0] == block.label ? "" : block.subjects[0], block.text,
                      others.empty() ? "" : "likewise " + abridge(join(others, "; "), 300)}));
    }
    if (blocks_.size() > kMostBlocks) {
      add("…", fmt::format("and {} more", blocks_.size() - kMostBlocks));
    }
  }

  // What makes `archmatrix debug` pick the process that failed.
  Strings debug_options() const {
    if (const Process* cause = journal_.failed_rank()) {
      return {"--rank", std::to_string(cause->rank.value_or(0))};
    }
    for (const Process& process : journal_.processes) {
      if (culprit_ != nullptr && is_inside(process.program, built_.workspace().folder)) {
        return process.program == culprit_->program || culprit_->program.empty()
                   ? Strings{}
                   : Strings{"--program", culprit_->program.filename()};
      }
    }
    return {};
  }

  // Of several ranks, only the first to fail counts: the others die of that.
  std::vector<CrashSite> crashes() const {
    constexpr size_t kMostCrashes = 50;
    std::vector<CrashSite> sites;
    for (const Process& process : journal_.processes) {
      if (process.crash && sites.size() < kMostCrashes && (!process.rank || &process == culprit_)) {
        const CrashReport& crash = report_on(process, *process.crash);
        sites.push_back({process.crash->signal, crash.trace.site(),
                         mentions(crash.sentence, "(stack overflow)"),
                         &process == culprit_ && result_.status == Status::kCrash,
                         crash.trace.caller()});
      }
    }
    return sites;
  }

 private:
  void add(const std::string& label, const std::string& text) {
    if (!text.empty()) {
      result_.details.push_back({label, text});
    }
  }

  void add_block(const std::string& label, const std::string& subject, const std::string& text) {
    const auto same = std::find_if(blocks_.begin(), blocks_.end(),
                                   [&](const Block& block) { return block.text == text; });
    (same == blocks_.end() ? blocks_.emplace_back(Block{label, text, {}}) : *same)
        .subjects.push_back(subject);
  }

  std::optional<ThreadState> state_of(const LoadedCode& code, pid_t thread) const {
    try {
      return ThreadState(code, journal_.snapshot_of(thread));
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  const CrashReport& report_on(const Process& process, const Crash& crash) const {
    const auto [place, is_new] = reports_.try_emplace(&process);
    if (is_new) {
      const LoadedCode code(process, files_);
      const std::optional<ThreadState> thread = state_of(code, crash.thread);
      const Backtrace trace = thread ? Backtrace(built_.paths(), *thread) : Backtrace();
      place->second = {
          trim(describe_crash(crash, thread ? &*thread : nullptr) + " " + trace.summary()), trace};
    }
    return place->second;
  }

  // The last that these processes made before the journal's record `until`.
  std::string failed_calls(const std::function<bool(const Process&)>& counts, size_t until) const {
    std::map<size_t, std::pair<const Process*, const FailedCall*>> calls;
    for (const Process& process : journal_.processes) {
      for (const FailedCall& call : process.failed_calls) {
        if (counts(process) && call.order < until) {
          calls[call.order] = {&process, &call};
        }
      }
    }
    Strings told;
    for (auto entry = calls.rbegin(); entry != calls.rend() && told.size() < kMostFailedCalls;
         ++entry) {
      const auto [process, call] = entry->second;
      // Not the calls that libraries and tools make for reasons of their own.
      if (is_system_path(process->program.native()) && process != culprit_) {
        continue;
      }
      const Backtrace caller(built_.paths(), LoadedCode(*process, files_), call->caller);
      add_once(told, describe_call(*call) + " " + caller.summary());
    }
    std::reverse(told.begin(), told.end());
    return join(told, "\n");
  }

  static std::string ending_of(const Process& rank) {
    if (!rank.rank_end.empty()) {
      return rank.rank_end;
    }
    if (!rank.exit_status) {
      return "was ended by a signal, such as its launcher sends";
    }
    return *rank.exit_status == 0 ? "had finished"
                                  : fmt::format("exited with status {}", *rank.exit_status);
  }

  void add_failure() {
    const bool has_ranks = journal_.failed_rank() != nullptr;
    const std::string calls = failed_calls(
        [&](const Process& process) { return !has_ranks || &process == culprit_ || !process.rank; },
        culprit_ != nullptr && (has_ranks || result_.status == Status::kCrash) ? culprit_->end_order
                                                                               : SIZE_MAX);
    add("first", calls);
    if (culprit_ != nullptr && culprit_->crash) {
      const CrashReport& crash = report_on(*culprit_, *culprit_->crash);
      const bool is_fatal = has_ranks || result_.status == Status::kCrash;
      add(calls.empty() ? "crash" : "then",
          (is_fatal ? "" : "in a child process: ") + crash.sentence);
      add(has_ranks ? rank_name(*culprit_) : "trace", crash.trace.text());
      result_.site = is_fatal ? crash.trace.site() : "";
    } else if (culprit_ != nullptr) {
      add(rank_name(*culprit_), ending_of(*culprit_));
    }
  }

  void add_victims() {
    for (const auto& [number, index] : journal_.ranks) {
      const Process* rank = &journal_.processes[index];
      if (journal_.failed_rank() == nullptr || rank == culprit_ || !rank->threads.empty()) {
        continue;
      }
      const std::string calls =
          failed_calls([&](const Process& process) { return &process == rank; }, SIZE_MAX);
      const std::string ending = ending_of(*rank);
      std::string text = paragraphs({(ending == "had finished" ? "" : "victim: ") + ending, calls});
      if (rank->crash) {
        const CrashReport& crash = report_on(*rank, *rank->crash);
        text = !result_.site.empty() && crash.trace.site() == result_.site
                   ? "crashed later in the same place"
                   : paragraphs({"victim: " + crash.sentence, calls, crash.trace.text()});
      }
      add_block(rank_name(*rank), rank_name(*rank), text);
    }
  }

  void add_threads() {
    Strings silent;
    for (const Process& process : journal_.processes) {
      const bool is_rank = process.rank && !journal_.ranks.empty();
      for (const HungThread& thread : process.threads) {
        const std::string subject = fmt::format(
            "{} of {} ({})",
            thread.id == process.id ? "the main thread" : fmt::format("thread {}", thread.id),
            is_rank ? rank_name(process) : fmt::format("process {}", process.id), thread.name);
        const LoadedCode code(process, files_);
        const std::optional<ThreadState> state =
            thread.has_snapshot ? state_of(code, thread.id) : std::nullopt;
        if (!state) {
          silent.push_back(subject);
          continue;
        }
        const Backtrace trace(built_.paths(), *state);
        add_block(is_rank ? rank_name(process) : "stuck", subject, trace.text());
        result_.site = result_.site.empty() ? trace.site() : result_.site;
      }
    }
    for (const std::string& subject : silent) {
      add_block("untraced", subject, "it blocks or handles SIGXCPU, or is a tool of the host's");
    }
  }

  const BuiltProject& built_;
  const std::string& output_;
  const Journal& journal_;
  CodeFiles& files_;
  Result& result_;
  const Process* culprit_;
  std::vector<Block> blocks_;
  mutable std::map<const Process*, CrashReport> reports_;
};

}  // namespace

Deaths explain_failure(const BuiltProject& built, const TestCase& test, const RunRecord& run,
                       CodeFiles& files, Result& result) {
  Strings options;
  Deaths deaths;
  try {
    Explanation explanation(built, run, files, result);
    options = explanation.debug_options();
    explanation.add_details();
    deaths = {explanation.crashes(), failed_programs(built, run.journal)};
  } catch (const std::exception& error) {
    // The verdict stands without its explanation.
    result.details.push_back({"trace", fmt::format("none: {}", error.what())});
  }
  const Workspace& workspace = built.workspace();
  Strings subject{workspace.toolchain.target.name, test.name};
  append(subject, options);
  result.debug = command_line(workspace.project.choice, "debug", subject,
                              project_arguments(workspace.project, test.name));
  return deaths;
}

}  // namespace archmatrix
