// The one table of statuses.
#pragma once

#include <optional>
#include <string_view>

namespace archmatrix {

// From the least to the most severe.
enum class Status {
  kSkip,
  kPass,
  kExpectedFailure,
  kNotRun,
  kUnexpectedPass,
  kFlaky,
  kFail,
  kTimeout,
  kCrash,
  kBuildError,
  kError,
};

struct StatusInfo {
  Status status;
  std::string_view name;
  std::string_view verb;  // "pool.wraps <verb> on ppc64"
  int exit_code;
  std::string_view meaning;
};

inline constexpr StatusInfo kStatuses[] = {
    {Status::kSkip, "skip", "is skipped", 0, "It did not run here, for the reason given"},
    {Status::kPass, "pass", "passes", 0, "It ran on the target, and passed"},
    {Status::kExpectedFailure, "xfail", "fails as listed", 0,
     "It failed, and that failure is known and accepted"},
    {Status::kNotRun, "not-run", "was not run", 1,
     "It never ran, because something before it failed"},
    {Status::kUnexpectedPass, "xpass", "passes unexpectedly", 1,
     "It passed, though it is listed as a known failure"},
    {Status::kFlaky, "flaky", "is flaky", 1, "It both passed and failed"},
    {Status::kFail, "fail", "fails", 1, "It ran, and reported a failure"},
    {Status::kTimeout, "timeout", "times out", 1, "It ran past its time limit"},
    {Status::kCrash, "crash", "crashes", 1, "A signal ended it"},
    {Status::kBuildError, "build-error", "does not build", 1, "It does not compile or link"},
    {Status::kError, "error", "could not be run", 2,
     "archmatrix could not run it, so this says nothing of the code"},
};

constexpr int severity(Status status) {
  return static_cast<int>(status);
}

constexpr const StatusInfo& info(Status status) {
  return kStatuses[severity(status)];
}

constexpr bool fails_run(Status status) {
  return info(status).exit_code != 0;
}

// The code under test is at fault, every time that it ran.
constexpr bool is_failure(Status status) {
  return status >= Status::kFail && status <= Status::kBuildError;
}

constexpr std::optional<Status> status_named(std::string_view name) {
  for (const StatusInfo& entry : kStatuses) {
    if (entry.name == name) {
      return entry.status;
    }
  }
  return std::nullopt;
}

}  // namespace archmatrix
