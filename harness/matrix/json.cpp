#include <nlohmann/json.hpp>
#include <set>

#include "harness/matrix/case_rows.h"
#include "harness/matrix/renderers.h"
#include "harness/support/error.h"
#include "harness/support/pattern.h"

namespace archmatrix {

using nlohmann::json;

namespace {

constexpr int kFormat = 1;
constexpr int kDeepestNesting = 32;
constexpr uintmax_t kLargestFile = uintmax_t{1} << 30;

std::string message_of(const std::exception& error) {
  static const Pattern library_prefix(R"(^\[json\.exception[^]]*] (.*))");
  return abridge(library_prefix.match(error.what()).value_or(Strings{error.what()}).back(), 300);
}

// Empty values are left out of the file, and read back as empty.
template <typename Value>
void put(json& object, const char* key, const Value& value) {
  if (value != Value{}) {
    object[key] = value;
  }
}

template <typename Value>
void take(const json& object, const char* key, Value& value) {
  try {
    if (object.contains(key) && !object[key].is_null()) {
      object[key].get_to(value);
    }
  } catch (const json::exception& error) {
    throw Error("in '{}': {}", key, message_of(error));
  }
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Detail, label, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Suspect, file, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Benchmark, name, target, workload, subject, nanoseconds,
                                   iterations, counters)

void to_json(json& object, const Cause& cause) {
  object = {{"kind", cause.kind}, {"evidence", cause.evidence}};
  put(object, "confidence", cause.confidence);
  if (!cause.suspects.empty()) {
    object["suspects"] = cause.suspects;
  }
}

void from_json(const json& object, Cause& cause) {
  object.at("kind").get_to(cause.kind);
  take(object, "confidence", cause.confidence);
  take(object, "evidence", cause.evidence);
  take(object, "suspects", cause.suspects);
}

void to_json(json& object, const Result& result) {
  object = {{"status", info(result.status).name},
            {"seconds", std::round(result.seconds * 1000) / 1000},
            {"cached", result.cached}};
  put(object, "reason", result.reason);
  put(object, "log", result.log);
  put(object, "reproduce", result.reproduce);
  put(object, "excerpt", result.excerpt);
  put(object, "debug", result.debug);
  put(object, "change", result.change);
  put(object, "site", result.site);
  put(object, "host_only", result.is_host_only);
  put(object, "identity", result.identity);
  if (result.cause) {
    object["cause"] = *result.cause;
  }
  if (!result.details.empty()) {
    object["details"] = result.details;
  }
}

void from_json(const json& object, Result& result) {
  const std::string name = object.at("status");
  const std::optional<Status> status = status_named(name);
  if (!status) {
    throw Error("'{}' is not a status", name);
  }
  result.status = *status;
  std::string log;
  take(object, "log", log);
  result.log = log;
  take(object, "seconds", result.seconds);
  take(object, "cached", result.cached);
  take(object, "reason", result.reason);
  take(object, "reproduce", result.reproduce);
  take(object, "excerpt", result.excerpt);
  take(object, "debug", result.debug);
  take(object, "change", result.change);
  take(object, "site", result.site);
  take(object, "host_only", result.is_host_only);
  take(object, "identity", result.identity);
  take(object, "details", result.details);
  if (object.contains("cause")) {
    result.cause = object["cause"].get<Cause>();
  }
}

void to_json(json& object, const TestRow& test) {
  object = {{"name", test.name}, {"labels", test.labels}, {"results", test.results}};
  put(object, "parent", test.parent);
  if (const std::optional<Cause> cause = test.cause()) {
    object["cause"] = *cause;
  }
}

void from_json(const json& object, TestRow& test) {
  object.at("name").get_to(test.name);
  object.at("results").get_to(test.results);
  take(object, "labels", test.labels);
  take(object, "parent", test.parent);
}

void to_json(json& object, const TargetColumn& target) {
  object = {{"name", target.name}, {"labels", target.labels}};
  put(object, "description", target.description);
  put(object, "stand_in", target.stand_in);
  put(object, "limits", target.limits);
  put(object, "tools", target.tools);
  put(object, "lacks_packages", target.lacks_packages);
  put(object, "unwatched", target.is_unwatched);
}

void from_json(const json& object, TargetColumn& target) {
  object.at("name").get_to(target.name);
  take(object, "labels", target.labels);
  take(object, "description", target.description);
  take(object, "stand_in", target.stand_in);
  take(object, "limits", target.limits);
  take(object, "tools", target.tools);
  take(object, "lacks_packages", target.lacks_packages);
  take(object, "unwatched", target.is_unwatched);
}

void to_json(json& object, const MergeNotes::Column& column) {
  object = {{"tests", column.tests}, {"broken_programs", column.broken_programs}};
  put(object, "placeholders", column.placeholders);
  put(object, "listed_programs", column.listed_programs);
  put(object, "has_stray_failure", column.has_stray_failure);
  if (column.obstacle) {
    object["obstacle"] = *column.obstacle;
  }
}

void from_json(const json& object, MergeNotes::Column& column) {
  object.at("tests").get_to(column.tests);
  take(object, "broken_programs", column.broken_programs);
  take(object, "placeholders", column.placeholders);
  take(object, "listed_programs", column.listed_programs);
  take(object, "has_stray_failure", column.has_stray_failure);
  if (object.contains("obstacle")) {
    column.obstacle = object["obstacle"].get<Result>();
  }
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MergeNotes::Project::KnownFailure, test, targets, reason)

void to_json(json& object, const MergeNotes::Project& project) {
  object = {{"paths", project.paths},
            {"folder", project.folder},
            {"settings_file", project.settings_file},
            {"suites", project.suites},
            {"is_loose", project.is_loose},
            {"build_arguments", project.build_arguments},
            {"known_failures", project.known_failures}};
  put(object, "baseline", project.baseline);
}

void from_json(const json& object, MergeNotes::Project& project) {
  object.at("paths").get_to(project.paths);
  object.at("folder").get_to(project.folder);
  take(object, "settings_file", project.settings_file);
  take(object, "suites", project.suites);
  take(object, "is_loose", project.is_loose);
  take(object, "build_arguments", project.build_arguments);
  take(object, "known_failures", project.known_failures);
  take(object, "baseline", project.baseline);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MergeNotes, terms, project, targets, programs, columns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PastRun, time, commit, failing)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Chapter::Entry, test, targets, note)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Chapter, kind, title, range, commits, entries)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(History, runs, chapters)

namespace {

std::string dump(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

// Takes each test out of the document as soon as it is parsed, so that the document stays small.
class TestCollector {
 public:
  bool keeps(int depth, json::parse_event_t event, const json& parsed) {
    if (depth > kDeepestNesting) {
      throw Error("it is nested more than {} deep", kDeepestNesting);
    }
    if (depth == 1 && event == json::parse_event_t::key) {
      is_in_tests_ = parsed == "tests";
    }
    if (depth != 2 || !is_in_tests_ || event != json::parse_event_t::object_end) {
      return true;
    }
    try {
      tests_.push_back(parsed.get<TestRow>());
    } catch (const std::exception& error) {
      // Reported only after the format is checked, since a newer format would explain it.
      if (problem_.empty()) {
        problem_ = fmt::format("test number {}: {}", tests_.size() + 1, message_of(error));
      }
    }
    return false;
  }

  std::vector<TestRow> take_tests() {
    if (!problem_.empty()) {
      throw Error("{}", problem_);
    }
    return std::move(tests_);
  }

 private:
  std::vector<TestRow> tests_;
  std::string problem_;
  bool is_in_tests_ = false;
};

void require_every_cell(const Matrix& matrix) {
  std::set<std::string> targets;
  for (const TargetColumn& target : matrix.targets) {
    if (target.name.empty() || !targets.insert(target.name).second) {
      throw Error("the target name '{}' is empty or listed twice", target.name);
    }
  }
  for (const TestRow& test : matrix.tests) {
    for (const std::string& target : targets) {
      if (!test.results.contains(target)) {
        throw Error("the test '{}' has no result for the target '{}'", test.name, target);
      }
    }
    if (targets.empty() || test.results.size() != targets.size()) {
      throw Error("the test '{}' is for a target that is not listed", test.name);
    }
  }
}

Matrix parse_matrix(const std::string& text) {
  TestCollector collector;
  const json document = json::parse(text, [&](int depth, json::parse_event_t event, json& parsed) {
    return collector.keeps(depth, event, parsed);
  });
  const json& format = document.contains("format") ? document["format"] : json();
  if (!format.is_number() || format < 1) {
    throw Error("it has no format number");
  }
  if (format > kFormat) {
    throw Error("its format is {}, and this archmatrix reads up to {}; upgrade it", format.dump(),
                kFormat);
  }
  if (document.at("tests") != json::array()) {
    throw Error("its tests are not a list of objects");
  }
  Matrix matrix{.tests = collector.take_tests()};
  take(document, "targets", matrix.targets);
  take(document, "commit", matrix.commit);
  take(document, "shard", matrix.shard);
  take(document, "partial", matrix.partial);
  take(document, "kind", matrix.kind);
  take(document, "benchmarks", matrix.benchmarks);
  take(document, "time", matrix.time);
  take(document, "selection", matrix.selection);
  take(document, "edits", matrix.edits);
  take(document, "caveat", matrix.caveat);
  take(document, "history", matrix.history);
  if (document.contains("merge")) {
    matrix.merge = document["merge"].get<MergeNotes>();
  }
  require_every_cell(matrix);
  fold_case_rows(matrix);
  return matrix;
}

}  // namespace

std::string render_json_head(const Matrix& matrix) {
  json head = {{"format", kFormat},
               {"commit", matrix.commit},
               {"shard", matrix.shard},
               {"partial", matrix.partial},
               {"targets", matrix.targets}};
  put(head, "kind", matrix.kind);
  if (!matrix.benchmarks.empty()) {
    head["benchmarks"] = matrix.benchmarks;
    head["benchmarks_caveat"] = kTimeCaveat;
  }
  put(head, "time", matrix.time);
  put(head, "selection", matrix.selection);
  put(head, "edits", matrix.edits);
  put(head, "caveat", matrix.caveat);
  if (!matrix.history.runs.empty()) {
    head["history"] = matrix.history;
  }
  if (matrix.merge) {
    head["merge"] = *matrix.merge;
  }
  return dump(head);
}

std::string render_json(const Matrix& matrix) {
  std::string text = render_json_head(matrix);
  // A test to a line: histories diff well, and no document of every cell is held in memory.
  text.pop_back();
  text += ",\"tests\":[";
  for (const TestRow& test : matrix.tests) {
    text += (&test == matrix.tests.data() ? "\n" : ",\n") + dump(test);
  }
  text += "\n]}\n";
  return text;
}

Matrix read_matrix(const fs::path& file) {
  if (fs::exists(file) && (!fs::is_regular_file(file) || fs::file_size(file) > kLargestFile)) {
    throw Error("cannot read {} as a matrix: it is not a plain file of up to {} GiB", file.string(),
                kLargestFile >> 30);
  }
  const std::string text = read_file(file);
  try {
    Matrix matrix = parse_matrix(text);
    if (matrix.time.empty()) {
      matrix.time = time_of(file);
    }
    return matrix;
  } catch (const std::exception& error) {
    throw Error("cannot read {} as a matrix: {}", file.string(), message_of(error));
  }
}

}  // namespace archmatrix
