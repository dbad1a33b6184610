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
};

inline constexpr StatusInfo kStatuses[] = {
    {Status::kSkip, "skip", "is skipped", 0},
    {Status::kPass, "pass", "passes", 0},
    {Status::kExpectedFailure, "xfail", "fails as listed", 0},
    {Status::kNotRun, "not-run", "was not run", 1},
    {Status::kUnexpectedPass, "xpass", "passes unexpectedly", 1},
    {Status::kFlaky, "flaky", "is flaky", 1},
    {Status::kFail, "fail", "fails", 1},
    {Status::kTimeout, "timeout", "times out", 1},
    {Status::kCrash, "crash", "crashes", 1},
    {Status::kBuildError, "build-error", "does not build", 1},
    {Status::kError, "error", "could not be run", 2},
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
