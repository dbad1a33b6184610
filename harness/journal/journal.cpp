#include "harness/journal/journal.h"

#include <fmt/core.h>

#include "runtime/protocol/journal.h"

namespace archmatrix {
namespace {

using protocol::Record;

// Reads a record from left to right. Past its end, every field is empty.
class Fields {
 public:
  explicit Fields(std::string_view line) : fields_(fields(line, "\t")) {}

  size_t left() const { return fields_.size() - next_; }
  std::string text() { return left() > 0 ? std::move(fields_[next_++]) : ""; }
  uint64_t number() { return std::strtoull(text().c_str(), nullptr, 0); }
  int integer() { return static_cast<int>(number()); }

  StartedCode code() {
    const auto time = [&] { return static_cast<uint32_t>(number()); };
    StartedCode code{text() == protocol::kTargetCode, text(), std::chrono::seconds(time())};
    code.time += std::chrono::nanoseconds(time());
    return code;
  }
  AccessSite site() { return {{{text(), number()}, {text(), number()}}}; }
  StaleLoad::Access access() { return {integer(), text(), site()}; }

 private:
  Strings fields_;
  size_t next_ = 0;
};

// A rank's wrapper script and the tools that it runs carry the rank's number too.
bool is_system_tool(const Process& process) {
  return is_inside(process.program, "/usr/bin") || is_inside(process.program, "/bin");
}

void keep_first(std::string& kept, std::string text) {
  if (kept.empty()) {
    kept = std::move(text);
  }
}

HungThread& thread_of(Process& process, pid_t id) {
  const auto found = std::find_if(process.threads.begin(), process.threads.end(),
                                  [&](const HungThread& thread) { return thread.id == id; });
  return found == process.threads.end() ? process.threads.emplace_back(HungThread{id}) : *found;
}

class Parser {
 public:
  Journal parse(std::string_view text) {
    for (const std::string& line : lines(text)) {
      Fields record(line);
      const std::string name = record.text();
      const pid_t id = record.integer();
      for (size_t kind = 0; kind < std::size(protocol::kRecordKinds); ++kind) {
        if (name == protocol::kRecordKinds[kind].name &&
            record.left() >= protocol::kRecordKinds[kind].fewest_fields) {
          read(static_cast<Record>(kind), process_for(id, static_cast<Record>(kind)), record);
        }
      }
      ++order_;
    }
    if (!has_rank_ends_) {
      infer_ranks();
    }
    return std::move(journal_);
  }

 private:
  Process& process_for(pid_t id, Record kind) {
    if (kind == Record::kStart || !current_.contains(id)) {
      current_[id] = journal_.processes.size();
      journal_.processes.push_back({id, kind != Record::kStart});
    }
    return journal_.processes[current_[id]];
  }

  void read(Record kind, Process& process, Fields& record) {
    switch (kind) {
      case Record::kStart:
        process.program = journal_.starts.emplace_back(record.code()).file;
        break;
      case Record::kLibrary:
        journal_.libraries.push_back(record.code());
        break;
      case Record::kUnstartable:
        keep_first(journal_.unstartable, join({record.text(), record.text()}, ": "));
        break;
      case Record::kCrash:
        if (!process.crash) {
          process.crash = {record.text(), record.integer(), record.number(), record.integer()};
          process.end_order = std::min(process.end_order, order_);
        }
        break;
      case Record::kSharedName:
        journal_.shared_names.push_back(join({record.text(), record.text()}, " "));
        break;
      case Record::kCreated:
        journal_.created.push_back(
            {record.text(), record.text(), static_cast<uint32_t>(record.number())});
        break;
      case Record::kStack:
        // After a crash, the snapshot is the crashed thread's.
        if (!process.crash) {
          thread_of(process, record.integer()).has_snapshot = true;
        }
        break;
      case Record::kLoaded:
        process.files.push_back({record.number(), record.text(), record.text()});
        if (process.files.back().name.empty()) {
          process.program = process.files.back().path;
        }
        break;
      case Record::kRoutine:
        process.routines.insert({record.number(), record.text()});
        break;
      case Record::kLoadError:
        add_once(process.load_errors, record.text());
        break;
      case Record::kFailedCall:
        process.failed_calls.push_back({order_, record.number(), record.text(), record.text(),
                                        record.text(), record.number(), record.number(),
                                        record.text()});
        break;
      case Record::kRank:
        process.rank = record.integer();
        process.is_forked_rank = record.text() == protocol::kForkedRank;
        break;
      case Record::kExit:
        process.exit_status = record.integer();
        process.end_order = std::min(process.end_order, order_);
        break;
      case Record::kEarlyExit:
        keep_first(journal_.early_exit, record.text());
        break;
      case Record::kWorld:
        process.world_size = record.integer();
        break;
      case Record::kInterruptible:
        journal_.is_interruptible = true;
        break;
      case Record::kOrdering:
        read_ordering(process.id, record);
        break;
      case Record::kRankEnd:
        read_rank_end(record);
        break;
      case Record::kThread:
        HungThread& thread = thread_of(process, record.integer());
        thread.name = record.text();
        break;
    }
  }

  void read_ordering(pid_t id, Fields& record) {
    OrderingEvidence& evidence = journal_.ordering;
    const std::string kind = record.text();
    if (kind == protocol::kOpportunities) {
      evidence.opportunities += record.integer();
    } else if (kind == protocol::kStaleLoad) {
      evidence.stale_loads.push_back({record.integer(), record.access(), record.access()});
    } else if (kind == protocol::kSpuriousFailure) {
      evidence.spurious_failure = record.site();
    } else if (kind == protocol::kUnchecked) {
      keep_first(evidence.why_unchecked, record.text());
    } else if (kind == protocol::kRace) {
      evidence.has_race = true;
    } else if (kind == protocol::kDoubtedRace) {
      keep_first(evidence.why_doubted, record.text());
    } else if (kind == protocol::kRaceReport && reporter_.value_or(id) == id) {
      reporter_ = id;
      // The sanitizer prints a line in pieces, and the runtime makes a space of the line break.
      if (evidence.race_report.empty() || evidence.race_report.back().ends_with(' ')) {
        evidence.race_report.emplace_back();
      }
      evidence.race_report.back() += record.text();
    }
  }

  // The ranks fixture knows more than the order of the records: it names the cause first.
  void read_rank_end(Fields& record) {
    has_rank_ends_ = true;
    const int rank = record.integer();
    for (size_t index = journal_.processes.size(); index-- > 0;) {
      Process& process = journal_.processes[index];
      if (process.is_forked_rank && process.rank == rank &&
          journal_.ranks.emplace(rank, index).second) {
        process.rank_end = record.text();
        journal_.first_failed_rank = journal_.first_failed_rank.value_or(index);
      }
    }
  }

  void infer_ranks() {
    const std::vector<Process>& processes = journal_.processes;
    for (size_t index = 0; index < processes.size(); ++index) {
      const Process& process = processes[index];
      // Unless the fixture says so, a forked rank's failure may be one that the test asked for.
      if (!process.rank || is_system_tool(process) ||
          (process.is_forked_rank && process.threads.empty())) {
        continue;
      }
      size_t& chosen = journal_.ranks.try_emplace(*process.rank, index).first->second;
      chosen = processes[chosen].has_failed() ? chosen : index;
    }
    // Under srun, every process of a test is the same rank of somebody else's job.
    if (journal_.ranks.size() == 1 && !processes[journal_.ranks.begin()->second].is_forked_rank) {
      journal_.ranks.clear();
    }
    for (const auto& [rank, index] : journal_.ranks) {
      const Process* first = journal_.failed_rank();
      if (processes[index].has_failed() &&
          (first == nullptr || processes[index].end_order < first->end_order)) {
        journal_.first_failed_rank = index;
      }
    }
  }

  Journal journal_;
  std::map<pid_t, size_t> current_;
  size_t order_ = 0;
  std::optional<pid_t> reporter_;
  bool has_rank_ends_ = false;
};

}  // namespace

std::string Journal::unflushed_output() const {
  std::string text;
  for (const Process& process : processes) {
    // A forked child's buffer may hold its parent's text.
    if (!process.is_forked && (process.crash || !process.threads.empty())) {
      text += read_file_or_empty(fmt::format("{}{}{}", path.native(), protocol::kUnflushedSuffix,
                                             process.crash ? process.crash->thread : process.id));
    }
  }
  return text;
}

const Process* Journal::last_crashed() const {
  const Process* last = nullptr;
  for (const Process& process : processes) {
    if (process.crash && (last == nullptr || process.end_order > last->end_order)) {
      last = &process;
    }
  }
  return last;
}

Journal parse_journal(std::string_view text) {
  return Parser().parse(text);
}

}  // namespace archmatrix
