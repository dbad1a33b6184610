#include "harness/check/blame.h"

#include "harness/check/minimise.h"
#include "harness/matrix/compare.h"
#include "harness/matrix/identity.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"

namespace archmatrix {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* kHunkDetail = "hunk";
constexpr size_t kMostSuspects = 3;

bool wants_blame(const Result& result) {
  return is_broken_by_change(result) && is_failure(result.status) &&
         !result.has_detail(kHunkDetail);
}

class Blame {
 public:
  Blame(Base& base, const Project& changed, const std::vector<TargetResults>& results,
        Seconds budget, Observer& observer)
      : base_(base),
        results_(results),
        observer_(observer),
        repository_(repository_of(changed)),
        project_(changed.folder),
        hunks_(base.fresh_checkout(), base.commit(), repository_),
        deadline_(Clock::now() + std::chrono::duration_cast<Clock::duration>(budget)) {}

  void explain(TestRow& test, const TargetResults& column) {
    const std::string& target = column.target.name;
    const HunkTrial trial = [&](const HunkSet& chosen) { return try_hunks(chosen, test, column); };
    HunkSet suspects;
    for (size_t index = 0; index < hunks_.all().size(); ++index) {
      suspects.insert(index);
    }
    // One fault often breaks many tests.
    const auto earlier = std::find_if(found_.begin(), found_.end(), [&](const HunkSet& hunks) {
      return hunks != suspects && trial(hunks) == Health::kBad;
    });
    const Culprits culprits =
        minimise(hunks_.all(), earlier == found_.end() ? suspects : *earlier, trial);
    HunkSet left = culprits.decisive;
    left.insert(culprits.supporting.begin(), culprits.supporting.end());
    // The search takes its two ends on trust. Neither holds for a test that is flaky, or that needs
    // the tests before it.
    if (hunks_.all().size() > 1 && culprits.is_minimal &&
        ((left.size() == 1 && trial({}) == Health::kBad) ||
         (left == suspects && trial(left).value_or(Health::kBad) != Health::kBad))) {
      test.results.at(target).details.push_back(
          {kHunkDetail, "not found: the test behaves differently when it runs alone"});
      return;
    }
    if (culprits.is_minimal && earlier == found_.end()) {
      found_.push_back(left);
    }
    const Result example = test.results.at(target);
    for (auto& [other, result] : test.results) {
      // The same marks may have another cause on another target, unless that was diagnosed alike.
      const bool is_alike = result.identity == example.identity && result.cause && example.cause &&
                            result.cause->kind == example.cause->kind;
      if (wants_blame(result) && (other == target || is_alike)) {
        record(culprits, left, result);
      }
    }
  }

 private:
  std::optional<Health> try_hunks(const HunkSet& chosen, const TestRow& test,
                                  const TargetResults& column) {
    observer_.investigates(fmt::format("finding the hunk that breaks {} on {}: trying {} of {}",
                                       test.name, column.target.name, chosen.size(),
                                       hunks_.all().size()));
    const auto run_on = [&](const TargetResults& where) {
      return base_.try_edit([&](const fs::path& folder) { hunks_.apply(chosen, folder); }, where,
                            test.name, deadline_);
    };
    if (Clock::now() >= deadline_) {
      return std::nullopt;
    }
    Health health = health_of(run_on(column), test, column.target.name);
    // Half of a change can fail everywhere, as a new test does without its feature. That is not the
    // regression if the whole change passes on some target.
    const auto control =
        std::find_if(results_.begin(), results_.end(), [&](const TargetResults& other) {
          return test.results.at(other.target.name).status == Status::kPass;
        });
    if (health == Health::kBad && control != results_.end() &&
        run_on(*control).status != Status::kPass) {
      health = Health::kUntestable;
    }
    throw_if_interrupted();
    return Clock::now() < deadline_ ? std::optional(health) : std::nullopt;
  }

  Health health_of(const Result& seen, const TestRow& test, const std::string& target) const {
    const Result& real = test.results.at(target);
    const bool builds_alike =
        (seen.status == Status::kBuildError) == (real.status == Status::kBuildError);
    if (seen.status == Status::kPass ||
        (is_failure(seen.status) && !base_.is_worse_than_base(target, test.name, seen))) {
      return Health::kGood;
    }
    // It must share one of the marks that the change brought.
    const Strings brought = base_.marks_beyond_base(target, test.name, real);
    const bool is_same =
        brought.empty() || new_marks(seen.identity, {.identity = brought}).size() < brought.size();
    return is_failure(seen.status) && builds_alike && is_same ? Health::kBad : Health::kUntestable;
  }

  std::string name_of(const Hunk& hunk) const {
    return (repository_ / hunk.file).lexically_relative(project_);
  }

  // The line of the hunk on which the test crashed, or 0.
  size_t crash_line(const Hunk& hunk, const Result& result) const {
    const size_t colon = result.site.rfind(':');
    const size_t line =
        colon == std::string::npos ? 0 : std::strtoul(&result.site[colon + 1], nullptr, 10);
    const bool is_here = result.status == Status::kCrash &&
                         result.site.substr(0, colon).ends_with(" " + name_of(hunk)) &&
                         (hunk.is_whole_file() ||
                          (line > hunk.new_start && line <= hunk.new_start + hunk.new_count));
    return is_here ? line : 0;
  }

  void record(const Culprits& culprits, const HunkSet& left, Result& result) const {
    if (left.empty() || (!culprits.is_minimal && left.size() > kMostSuspects)) {
      result.details.push_back(
          {kHunkDetail,
           left.empty()
               ? "none: no file that git knows differs from the base"
               : fmt::format(
                     "the time ran out with {} of {} hunks left; a larger --diagnose goes on",
                     left.size(), hunks_.all().size())});
      return;
    }
    // A hunk of a test only exposes a fault, where another hunk is needed too.
    const auto rank = [&](size_t index) {
      const Hunk& hunk = hunks_.all()[index];
      const bool is_code = is_source_code(hunk.file);
      return std::tuple(!is_code, mentions(lower_case(name_of(hunk)), "test"),
                        crash_line(hunk, result) == 0, !culprits.decisive.contains(index));
    };
    std::vector<size_t> ranked(left.begin(), left.end());
    std::stable_sort(ranked.begin(), ranked.end(),
                     [&](size_t one, size_t other) { return rank(one) < rank(other); });
    ranked.resize(std::min(ranked.size(), kMostSuspects));
    Strings told;
    for (const size_t index : ranked) {
      const Hunk& hunk = hunks_.all()[index];
      const size_t crashed_on = crash_line(hunk, result);
      const Suspect suspect{name_of(hunk), crashed_on != 0 ? crashed_on : hunks_.line_of(index)};
      told.push_back(fmt::format("{}:{}\n{}", suspect.file, suspect.line, hunks_.text_of(index)));
      if (result.cause) {
        result.cause->suspects.push_back(suspect);
      }
    }
    if (left.size() > 1) {
      told.push_back(fmt::format("({} of the change's {} hunks break it together)", left.size(),
                                 hunks_.all().size()));
    }
    result.details.insert(result.details.begin(), {kHunkDetail, join(told, "\n")});
  }

  Base& base_;
  const std::vector<TargetResults>& results_;
  Observer& observer_;
  fs::path repository_;
  fs::path project_;
  Hunks hunks_;
  Clock::time_point deadline_;
  std::vector<HunkSet> found_;
};

}  // namespace

void blame_hunks(Base& base, const Project& changed, const std::vector<TargetResults>& results,
                 Seconds budget, Observer& observer, Matrix& matrix) {
  std::optional<Blame> blame;
  for (TestRow& test : matrix.tests) {
    for (const TargetResults& column : results) {
      Result& result = test.results.at(column.target.name);
      if (budget <= Seconds(0) || !wants_blame(result)) {
        continue;
      }
      try {
        (blame ? *blame : blame.emplace(base, changed, results, budget, observer))
            .explain(test, column);
      } catch (const std::runtime_error& error) {
        // The verdict stands without its hunk.
        result.details.push_back({kHunkDetail, fmt::format("not found: {}", error.what())});
        return;
      }
    }
  }
}

}  // namespace archmatrix
