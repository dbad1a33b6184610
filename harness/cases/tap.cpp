// The Test Anything Protocol. One output may hold several streams, one after another.
#include <fmt/core.h>

#include <utility>

#include "harness/cases/report.h"
#include "harness/matrix/identity.h"

namespace archmatrix {
namespace {

struct TestPoint {
  std::optional<size_t> number;
  CaseResult result;
};

std::optional<size_t> plan_in(const std::string& line) {
  const size_t end = line.find_first_not_of("0123456789", 3);
  const bool is_plan =
      line.starts_with("1..") && (end == line.npos || line[end] == ' ' || line[end] == '#');
  return is_plan ? leading_number(line.substr(3)) : std::nullopt;
}

// Moves "# SKIP why" or "# TODO why" from the name to the status and the reason.
void take_directive(CaseResult& result) {
  const std::string lower = lower_case(result.name);
  for (size_t hash = lower.find('#'); hash != lower.npos; hash = lower.find('#', hash + 1)) {
    const size_t word = std::min(lower.find_first_not_of(' ', hash + 1), lower.size());
    const bool is_skip = lower.compare(word, 4, "skip") == 0;
    if ((hash > 0 && lower[hash - 1] == '\\') ||
        !(is_skip || lower.compare(word, 4, "todo") == 0)) {
      continue;
    }
    if (is_skip == (result.status == Status::kPass)) {
      result.status = is_skip ? Status::kSkip : Status::kExpectedFailure;
      result.reason = result.name.substr(word);
    }
    result.name.resize(hash);
    return;
  }
}

std::optional<TestPoint> test_point_in(const std::string& line) {
  const bool fails = line.starts_with("not ok");
  const size_t end = fails ? 6 : 2;
  if (!(fails || line.starts_with("ok")) || (line.size() > end && line[end] != ' ')) {
    return std::nullopt;
  }
  std::string rest = trim(line.substr(end));
  const size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
  TestPoint point{{}, {"", fails ? Status::kFail : Status::kPass}};
  if (digits == rest.size() || mentions(" \t-:#", rest.substr(digits, 1))) {
    point.number = leading_number(rest);
    rest.erase(0, digits);
  }
  point.result.name = rest.substr(std::min(rest.find_first_not_of(" \t-:"), rest.size()));
  take_directive(point.result);
  point.result.name = steady_name(trim(point.result.name));
  return point;
}

class TapReader {
 public:
  explicit TapReader(const Output& output) : output_(output) {}

  CaseReports read() {
    for (size_t at = 0; at < output_.lines.size(); ++at) {
      const std::string& line = output_.lines[at];
      if (line.starts_with("TAP version ") && !stream_.cases.empty()) {
        end_stream();
      } else if (const std::optional<size_t> plan = plan_in(line)) {
        take_plan(*plan);
      } else if (std::optional<TestPoint> point = test_point_in(line)) {
        take_point(std::move(*point), at);
      }
    }
    end_stream();
    return std::move(reports_);
  }

 private:
  void take_plan(size_t count) {
    // Results that do not add up to this plan are of a stream that ended without one.
    if (stream_.planned || (!is_numbered_ && stream_.cases.size() != count)) {
      end_stream();
    }
    stream_.planned = count;
    if (!stream_.cases.empty() || count == 0) {
      end_stream();
    }
  }

  void take_point(TestPoint point, size_t line) {
    const bool is_full = stream_.planned == stream_.cases.size();
    if (!stream_.cases.empty() && (point.number == 1U || (is_full && !point.number))) {
      end_stream();
    }
    if (point.number && *point.number != stream_.cases.size() + 1) {
      stream_.flaw = "its TAP results are not numbered in order";
    }
    is_numbered_ = is_numbered_ || point.number;
    if (point.result.status == Status::kFail) {
      point.result.reason = diagnostics_after(line);
    }
    stream_.cases.push_back(std::move(point.result));
  }

  std::string diagnostics_after(size_t line) const {
    Strings told = lines(lines_from(output_.lines, line));
    told.erase(std::find_if(told.begin() + 1, told.end(),
                            [](const std::string& one) { return one[0] != '#' && one[0] != ' '; }),
               told.end());
    return join(told, "\n");
  }

  void end_stream() {
    CaseReport stream = std::exchange(stream_, {});
    const bool was_numbered = std::exchange(is_numbered_, false);
    stream.ran = stream.cases.size();
    stream.is_cut_short = stream.ran < stream.planned.value_or(SIZE_MAX);
    // Any program may print "ok". With no plan, only a failure explains the lack.
    const bool is_tap = stream.planned
                            ? stream.ran > 0 || is_failure(output_.ending)
                            : was_numbered && stream.flaw.empty() && is_failure(output_.ending);
    if (!is_tap) {
      return;
    }
    if (stream.ran > stream.planned.value_or(SIZE_MAX)) {
      stream.flaw = "it has more TAP results than its plan says";
    }
    for (size_t index = 0; index < stream.ran; ++index) {
      std::string& name = stream.cases[index].name;
      if (name.empty()) {
        name = fmt::format("{} of {}", index + 1, stream.planned.value_or(stream.ran));
      }
      if (const size_t count = ++occurrences_[name]; count > 1) {
        name += fmt::format(" ({})", count);
      }
    }
    reports_.push_back(std::move(stream));
  }

  const Output& output_;
  CaseReports reports_;
  CaseReport stream_;
  bool is_numbered_ = false;
  std::map<std::string, size_t> occurrences_;
};

}  // namespace

CaseReports read_tap(const Output& output) {
  return TapReader(output).read();
}

}  // namespace archmatrix
