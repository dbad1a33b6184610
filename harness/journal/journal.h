// What the runtime saw inside one test's processes. runtime/protocol/journal.h has the format, and
// parse_journal() is its only reader.
#pragma once

#include <chrono>
#include <map>

#include "harness/support/files.h"
#include "harness/support/text.h"

namespace archmatrix {

// A program that started, or a library that one loaded.
struct StartedCode {
  bool is_targets;
  fs::path file;
  std::chrono::nanoseconds time;  // since the epoch; 0 for a library
};

struct LoadedFile {
  uint64_t bias;
  fs::path path;
  std::string name;  // as the loader knows it; empty for the program
};

struct FailedCall {
  size_t order;  // the record's place in the journal
  uint64_t caller;
  std::string call;
  std::string error;
  std::string name;
  // If it broke a page rule, these are the value at fault and the unit that it should have had.
  uint64_t address;
  uint64_t length;
  std::string broken_rule;
};

struct Crash {
  std::string signal;
  int code;
  uint64_t address;
  pid_t thread;
};

struct HungThread {
  pid_t id;
  std::string name = {};
  bool has_snapshot = false;
};

// One program in one process: an exec begins another.
struct Process {
  pid_t id;
  bool is_forked = false;  // it runs on in its parent's program
  fs::path program = {};
  std::optional<int> rank = {};
  bool is_forked_rank = false;
  std::optional<int> world_size = {};
  std::vector<LoadedFile> files = {};
  std::map<uint64_t, std::string> routines = {};
  std::vector<FailedCall> failed_calls = {};
  Strings load_errors = {};

  std::optional<Crash> crash = {};
  std::optional<int> exit_status = {};
  size_t end_order = SIZE_MAX;
  std::string rank_end = {};  // in the ranks fixture's words: "was stopped"
  // Those that were alive when the test ran out of time.
  std::vector<HungThread> threads = {};

  bool has_failed() const { return crash || exit_status.value_or(0) != 0; }
};

// A segment, semaphore or queue that the test created.
struct IpcObject {
  std::string type;
  std::string name;  // or a System V id
  uint32_t inode;
};

// An atomic operation, and then the caller of its function.
struct AccessSite {
  struct Place {
    fs::path file;
    uint64_t address;
  };
  Place places[2];
};

struct StaleLoad {
  struct Access {
    int thread;
    std::string value;
    AccessSite site;
  };
  int suspicion;  // the higher, the likelier to be the fault
  Access load;
  Access missed_store;
};

// What host-weak or host-tsan saw.
struct OrderingEvidence {
  // About how many operations another seed might have changed.
  long opportunities = 0;
  std::vector<StaleLoad> stale_loads = {};
  // The last weak compare-exchange that failed for no reason.
  std::optional<AccessSite> spurious_failure = {};
  std::string why_unchecked = {};  // why the weak model stopped
  bool has_race = false;
  std::string why_doubted = {};  // why a race report was not believed
  Strings race_report = {};      // the lines of the first process that made one

  bool has_weak_behaviour() const { return !stale_loads.empty() || spurious_failure; }
};

struct Journal {
  // The ports, segments and files that the test used, and that any process here could use too.
  Strings shared_names = {};
  OrderingEvidence ordering = {};
  std::vector<StartedCode> starts = {};
  std::vector<StartedCode> libraries = {};
  std::vector<Process> processes = {};
  // The process that stands for each rank of the last launch, and the one that failed first.
  std::map<int, size_t> ranks = {};
  std::optional<size_t> first_failed_rank = {};
  std::vector<IpcObject> created = {};
  // "PATH: REASON", for the first program that could not run as the target would run it.
  std::string unstartable = {};
  // The first program that exited with 0 in the middle of GoogleTest's tests.
  std::string early_exit = {};
  // Whether a program handles a signal without SA_RESTART.
  bool is_interruptible = false;
  // Where the file was. Threads leave their snapshots beside it.
  fs::path path = {};

  const Process* failed_rank() const {
    return first_failed_rank ? &processes[*first_failed_rank] : nullptr;
  }
  const Process* last_crashed() const;
  // What the program that crashed or hung had printed, but not yet written out.
  std::string unflushed_output() const;
  fs::path snapshot_of(pid_t thread) const { return path.native() + "." + std::to_string(thread); }
};

// A test can write anything there, so a line that is not a whole record is passed over.
Journal parse_journal(std::string_view text);

}  // namespace archmatrix
