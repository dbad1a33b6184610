// The test × target matrix: all that a renderer sees.
#pragma once

#include <functional>
#include <map>

#include "harness/matrix/status.h"
#include "harness/support/files.h"
#include "harness/support/text.h"

namespace archmatrix {

// The row for a build or a target that failed before any test could answer for it.
constexpr const char* kBuildRow = "(build)";
// A command that CTest runs before or after the tests has a row only while it fails.
inline bool is_hook_row(std::string_view name) {
  return name.starts_with("(CTEST_CUSTOM_");
}
// The reasons that a comparison must recognise.
constexpr const char* kUndefinedHere = "the project does not define this test here";
constexpr const char* kInterrupted = "the run was interrupted";

// Where the fault may be.
struct Suspect {
  std::string file;  // from the project's folder
  size_t line = 0;
};

struct Cause {
  std::string kind;
  std::string confidence;  // "confirmed" or "likely"; empty if the kind is "unknown"
  std::string evidence;
  std::vector<Suspect> suspects = {};  // the likeliest first

  // "page size (confirmed: passes on ppc64 with 4K pages)".
  std::string sentence() const;
};

// One labelled part of a failure's explanation: "first", "then", "trace".
struct Detail {
  std::string label;
  std::string text;
};

// One of the cases that a test's framework ran, with the status that the framework gave it.
struct CaseResult {
  std::string name;
  Status status = Status::kNotRun;
  std::string reason = {};
  std::string change = {};
};

struct Result {
  Status status = Status::kNotRun;
  std::string reason = {};
  double seconds = 0;
  bool cached = false;
  // Absolute until the report is stored, then relative to the report's folder. Not a path object,
  // which would double the size of a cell.
  std::string log = {};
  std::string reproduce = {};
  // For a red cell, the lines of its log that matter most.
  std::string excerpt = {};
  std::optional<Cause> cause = {};
  std::vector<Detail> details = {};
  // Where it crashed, as "function file:line". The report groups tests that crash in one place.
  std::string site = {};
  std::string change = {};  // after a comparison; see compare.h
  std::string debug = {};   // the command that opens it in a debugger
  // It passed, but ran only the host's programs, such as scripts.
  bool is_host_only = false;
  // How it failed; see identity.h. Sorted, and empty if that is not known.
  Strings identity = {};
  // Until add_case_rows() gives them rows of their own.
  std::vector<CaseResult> cases = {};

  bool has_detail(std::string_view label) const {
    return std::any_of(details.begin(), details.end(),
                       [&](const Detail& detail) { return detail.label == label; });
  }
  void drop_detail(std::string_view label) {
    std::erase_if(details, [&](const Detail& detail) { return detail.label == label; });
  }
};

// The cell of a test that a target or a revision does not have.
inline Result undefined_result() {
  return {.status = Status::kSkip, .reason = kUndefinedHere};
}

// How many cells have each status.
struct Tally {
  std::map<Status, size_t> counts;

  Status worst() const { return counts.empty() ? Status::kSkip : counts.rbegin()->first; }
  // "✓" only if all pass, and "2 ✗" if the rest do. Otherwise every count: "10✓ 16–".
  std::string mark() const;
  // "40 pass, 2 crash".
  std::string words() const;
};

constexpr const char* kCasesSuffix = " (cases)";

struct TestRow {
  std::string name;
  Strings labels = {};
  std::map<std::string, Result> results = {};
  // In the row of a case, the test that ran it.
  std::string parent = {};

  // The row of the overview that it counts in: its first label, or its name up to the first dot.
  std::string suite() const;
  // The cause that explains most of its red cells.
  std::optional<Cause> cause() const;
};

struct TargetColumn {
  std::string name;
  Strings labels = {};
  std::string description = {};
  std::string stand_in = {};
  std::map<std::string, std::string> limits = {};
  std::map<std::string, std::string> tools = {};
  bool lacks_packages = false;
  bool is_unwatched = false;
};

constexpr const char* kTimeCaveat =
    "Emulated time is not hardware time. Counters carry over, and ratios on one target are a hint; "
    "times on different targets cannot be compared.";

// What one benchmark measured on one target. Its verdict is the cell of the same name.
struct Benchmark {
  std::string name;
  std::string target;
  // Those of one target with the same workload differ only in their subject, and can be compared.
  std::string workload = {};
  std::string subject = {};  // empty if the name does not tell
  double nanoseconds = 0;    // for one iteration
  double iterations = 0;
  std::map<std::string, double> counters = {};
};

// A matrix of this kind has a row for each writer, labelled with it, and a column for each reader.
constexpr const char* kExchangeKind = "exchange";

struct PastRun {
  std::string time;
  std::string commit;
  std::map<std::string, size_t> failing = {};  // the number of red cells, by target
};

// One part of what a comparison with earlier runs found.
struct Chapter {
  struct Entry {
    std::string test;
    Strings targets;
    std::string note;
  };
  std::string kind;  // "regressed", "fixed", "flaky" or "note"
  std::string title;
  std::string range = {};  // "good..bad", for regressions
  Strings commits = {};
  std::vector<Entry> entries = {};
};

struct History {
  std::vector<PastRun> runs = {};  // oldest first, ending with this one
  std::vector<Chapter> chapters = {};
};

// The identities of the failures that a project has accepted, by test and then by target.
using Baseline = std::map<std::string, std::map<std::string, Strings>>;

// What a shard must tell the merge, for the cells that one target gets from another's tests.
struct MergeNotes {
  struct Project {
    struct KnownFailure {
      std::string test;
      Strings targets;
      std::string reason;
    };
    Strings paths;
    std::string folder;
    std::string settings_file;
    bool suites = false;
    bool is_loose = false;
    Strings build_arguments;
    std::vector<KnownFailure> known_failures = {};
    Baseline baseline = {};
  };
  struct Column {
    Strings tests = {};  // those that the target itself answered for
    Strings placeholders = {};
    Strings listed_programs;
    std::map<std::string, Result> broken_programs;
    std::optional<Result> obstacle;
    bool has_stray_failure = false;
  };
  std::map<std::string, std::string> terms;  // equal in all shards of a run
  Project project;
  Strings targets = {};                          // of the whole run
  std::map<std::string, Strings> programs = {};  // by test
  std::map<std::string, Column> columns = {};    // by target
};

struct Matrix {
  std::string commit = {};
  std::string shard = "1/1";
  bool partial = false;
  std::vector<TargetColumn> targets = {};
  std::vector<TestRow> tests = {};
  std::string kind = {};  // empty where the rows are tests or benchmarks
  std::vector<Benchmark> benchmarks = {};
  std::string time = {};       // "2027-01-02T03:04:05.678Z"
  std::string selection = {};  // the options that chose the tests
  History history = {};
  std::optional<MergeNotes> merge = {};
  // From `check`: what was tested on top of the commit, and why the comparison may mislead.
  std::string edits = {};
  std::string caveat = {};

  bool is_shard() const { return shard != "1/1"; }
};

// In the form of Matrix::time.
std::string time_now();
std::string time_of(const fs::path& file);
std::chrono::sys_seconds parse_time(const std::string& time);

// Visits every cell, and the results in a shard's notes.
void for_each_result(
    Matrix& matrix,
    const std::function<void(const std::string& test, const std::string& target, Result&)>& visit);

// Why the run proves nothing even though no cell says so; empty if it does prove something.
// One shard may well be empty: that is judged after the merge.
std::string emptiness(const Matrix& matrix);
int exit_code(const Matrix& matrix);

}  // namespace archmatrix
