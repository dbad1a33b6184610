#include "harness/judge/known_failures.h"

#include <set>

#include "harness/matrix/identity.h"

namespace archmatrix {
namespace {

// An entry describes a build error by naming the build's row, or by its reason.
bool describes_build_error(const KnownFailure& known, const std::string& test) {
  static const Pattern building(
      "(not|n't|cannot|to|never|longer) (build|compile|link|configure|assemble)([^a-z]|$)|"
      "(build|compile|compiler|compilation|link|linker|configure)[ -](error|fail|break)|"
      "undefined reference|no such file|(missing|no) header");
  return test == kBuildRow || building.found_in(lower_case(known.reason));
}

bool apply_list(const std::vector<KnownFailure>& list, const std::string& test,
                const std::string& target, Result& result) {
  for (const KnownFailure& known : list) {
    if (!known.test.found_in(test) || !(known.targets.empty() || contains(known.targets, target)) ||
        (result.status == Status::kBuildError && !describes_build_error(known, test))) {
      continue;
    }
    if (result.status == Status::kPass) {
      result.status = Status::kUnexpectedPass;
      result.reason = "it passed, though listed as a known failure: " + known.reason;
    } else if (is_failure(result.status) || result.status == Status::kFlaky) {
      result.status = Status::kExpectedFailure;
      result.reason = known.reason;
    }
    return result.status != Status::kNotRun;
  }
  return false;
}

void apply_baseline(const Strings& accepted, Result& result) {
  const std::set<std::string> marks(accepted.begin(), accepted.end());
  Strings mended;
  for (CaseResult& one : result.cases) {
    if (marks.contains(mark::kCase + one.name) && one.status == Status::kPass) {
      mended.push_back(mark::kCase + one.name);
    } else if (marks.contains(mark::kCase + one.name) && is_failure(one.status)) {
      one.status = Status::kExpectedFailure;
    }
  }
  if (result.status == Status::kPass || !mended.empty()) {
    result.details.push_back(
        {kMendedDetail, result.status == Status::kPass ? kWholeTest : join(mended, "\n")});
  }
  if (!fails_run(result.status) || result.status == Status::kError ||
      result.reason == kInterrupted) {
    return;
  }
  result.identity = marks_for_baseline(result);
  if (const Strings fresh = new_marks(accepted, result); !fresh.empty()) {
    tell_new_marks(result, fresh);
  } else {
    result.status = Status::kExpectedFailure;
    result.reason = kInBaseline;
  }
}

}  // namespace

Strings marks_for_baseline(const Result& result) {
  return result.identity.empty() ? Strings{mark::kEnding + std::string(info(result.status).name)}
                                 : result.identity;
}

void apply_known_failures(const Settings& settings, const std::string& test,
                          const std::string& target, Result& result) {
  if (apply_list(settings.known_failures, test, target, result)) {
    return;
  }
  const auto entry = settings.baseline.find(valid_utf8(test));
  if (entry != settings.baseline.end() && entry->second.contains(target)) {
    apply_baseline(entry->second.at(target), result);
  }
}

}  // namespace archmatrix
