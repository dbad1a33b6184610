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
constexpr size_t kLongestList = 300;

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
        hunks_(base.trials().checkout_of(base.commit()), repository_),
        deadline_(Clock::now() + std::chrono::duration_cast<Clock::duration>(budget)) {}

  void explain(TestRow& test, const TargetResults& column) {
    constexpr size_t kMostFaults = 3;
    const std::string& target = column.target.name;
    const Result example = test.results.at(target);
    std::vector<Culprits> faults;
    // Separate hunks may each bring a failure of their own.
    const Strings brought = base_.marks_beyond_base(target, test.name, example);
    Inquiry inquiry{test, column, brought};
    do {
      const std::optional<Culprits> culprits = search(inquiry);
      if (!culprits ||
          (!faults.empty() && (!culprits->is_minimal || culprits->all() == faults.back().all()))) {
        break;
      }
      // A fault that shows every mark by itself is the one in the output.
      const bool shows_all = !inquiry.last_failure.empty() &&
                             new_marks(inquiry.last_failure, {.identity = brought}).empty();
      faults.insert(shows_all ? faults.begin() : faults.end(), *culprits);
      inquiry.marks = new_marks(inquiry.last_failure, {.identity = inquiry.marks});
      std::erase_if(inquiry.marks, [](const std::string& one) {
        return one.starts_with(mark::kCount) || one.starts_with(mark::kEnding);
      });
    } while (!inquiry.last_failure.empty() && !inquiry.marks.empty() &&
             faults.size() < kMostFaults);
    for (auto& [other, result] : test.results) {
      // The same marks may have another cause on another target, unless that was diagnosed alike.
      const bool is_alike = result.identity == example.identity && result.cause && example.cause &&
                            result.cause->kind == example.cause->kind;
      if (wants_blame(result) && (other == target || is_alike)) {
        record(faults, result);
      }
    }
  }

 private:
  struct Inquiry {
    const TestRow& test;
    const TargetResults& column;
    // A part of the change is bad if it brings one of these.
    Strings marks;
    Strings last_failure = {};
  };

  // Nothing for a test that is flaky, or that needs the tests before it.
  std::optional<Culprits> search(Inquiry& inquiry) {
    const HunkTrial trial = [&](const HunkSet& chosen) { return try_hunks(chosen, inquiry); };
    HunkSet all;
    for (size_t index = 0; index < hunks_.all().size(); ++index) {
      all.insert(index);
    }
    inquiry.last_failure.clear();
    // To leave out a hunk of a build file, the project must be configured again.
    HunkSet costly;
    HunkSet at_crash;
    for (const size_t index : all) {
      const Hunk& hunk = hunks_.all()[index];
      if (describes_build(hunk.file)) {
        costly.insert(index);
      } else if (crash_line(hunk, inquiry.test.results.at(inquiry.column.target.name)) != 0) {
        at_crash.insert(index);
      }
    }
    // Good guesses: a fault that broke another test, and the hunk in which this one crashed.
    std::vector<HunkSet> guesses = found_;
    if (!at_crash.empty()) {
      at_crash.insert(costly.begin(), costly.end());
      guesses.push_back(at_crash);
    }
    const auto guess = std::find_if(guesses.begin(), guesses.end(), [&](const HunkSet& hunks) {
      return hunks != all && trial(hunks) == Health::kBad;
    });
    const Culprits culprits =
        minimise(hunks_.all(), guess == guesses.end() ? all : *guess, trial, costly);
    const HunkSet left = culprits.all();
    // The search takes its two ends on trust.
    if (all.size() > 1 && culprits.is_minimal &&
        ((left.size() == 1 && trial({}) == Health::kBad) ||
         (left == all && trial(left).value_or(Health::kBad) != Health::kBad))) {
      return std::nullopt;
    }
    if (culprits.is_minimal && std::find(found_.begin(), found_.end(), left) == found_.end()) {
      found_.push_back(left);
    }
    return culprits;
  }

  std::optional<Health> try_hunks(const HunkSet& chosen, Inquiry& inquiry) {
    const TestRow& test = inquiry.test;
    if (Clock::now() >= deadline_) {
      return std::nullopt;
    }
    observer_.investigates(fmt::format("finding the hunk that breaks {} on {}: trying {} of {}",
                                       test.name, inquiry.column.target.name, chosen.size(),
                                       hunks_.all().size()));
    const auto run_on = [&](const TargetResults& where) {
      return base_.trials().run_edited(
          base_.commit(), [&](const fs::path& folder) { hunks_.apply(chosen, folder); }, where,
          test.name, deadline_);
    };
    const Result seen = run_on(inquiry.column);
    Health health = health_of(seen, inquiry);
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
    if (health == Health::kBad) {
      inquiry.last_failure = seen.identity;
    }
    return Clock::now() < deadline_ ? std::optional(health) : std::nullopt;
  }

  Health health_of(const Result& seen, const Inquiry& inquiry) const {
    const std::string& target = inquiry.column.target.name;
    const Status real = inquiry.test.results.at(target).status;
    if (seen.status == Status::kPass ||
        (is_failure(seen.status) && !base_.is_worse_than_base(target, inquiry.test.name, seen))) {
      return Health::kGood;
    }
    const bool builds_alike = (seen.status == Status::kBuildError) == (real == Status::kBuildError);
    const bool is_same =
        inquiry.marks.empty() ||
        new_marks(seen.identity, {.identity = inquiry.marks}).size() < inquiry.marks.size();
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

  // A hunk of a test only exposes a fault, where another hunk is needed too.
  std::vector<size_t> ranked(const Culprits& culprits, const Result& result) const {
    const auto rank = [&](size_t index) {
      const Hunk& hunk = hunks_.all()[index];
      return std::tuple(!is_source_code(hunk.file) || !hunks_.has_code(index),
                        mentions(lower_case(name_of(hunk)), "test"), crash_line(hunk, result) == 0,
                        !culprits.decisive.contains(index));
    };
    const HunkSet all = culprits.all();
    std::vector<size_t> order(all.begin(), all.end());
    std::stable_sort(order.begin(), order.end(),
                     [&](size_t one, size_t other) { return rank(one) < rank(other); });
    return order;
  }

  std::string why_none(const std::vector<Culprits>& faults) const {
    if (faults.empty()) {
      return "not found: the test behaves differently when it runs alone";
    }
    const HunkSet hunks = faults.front().all();
    const size_t left = hunks.size();
    const auto code = std::count_if(hunks.begin(), hunks.end(), [&](size_t index) {
      return !describes_build(hunks_.all()[index].file);
    });
    if (!faults.front().is_minimal && static_cast<size_t>(code) > kMostSuspects) {
      return fmt::format("the time ran out with {} of {} hunks left; a larger --diagnose goes on",
                         left, hunks_.all().size());
    }
    return left == 0 ? "none: no file that git knows differs from the base" : "";
  }

  // Adds the hunk to the cause, and returns its lines for the report.
  std::string name_suspect(size_t index, Result& result) const {
    const Hunk& hunk = hunks_.all()[index];
    const size_t crashed_on = crash_line(hunk, result);
    const Suspect suspect{name_of(hunk), crashed_on != 0 ? crashed_on : hunks_.line_of(index)};
    if (result.cause) {
      result.cause->suspects.push_back(suspect);
    }
    return fmt::format("{}:{}\n{}", suspect.file, suspect.line, hunks_.text_of(index));
  }

  void record(const std::vector<Culprits>& faults, Result& result) const {
    Strings told;
    if (const std::string reason = why_none(faults); !reason.empty()) {
      // An unfinished search still has one piece of evidence.
      for (const size_t index : faults.empty() ? HunkSet() : faults.front().all()) {
        if (crash_line(hunks_.all()[index], result) != 0) {
          told.push_back(name_suspect(index, result) + "\n(the test crashed in this hunk)");
        }
      }
      told.push_back(reason);
      result.details.insert(result.details.begin(), {kHunkDetail, join(told, "\n")});
      return;
    }
    // The first hunk of each fault, and then the others.
    std::vector<std::vector<size_t>> orders(faults.size());
    std::transform(faults.begin(), faults.end(), orders.begin(),
                   [&](const Culprits& culprits) { return ranked(culprits, result); });
    std::vector<size_t> chosen;
    for (size_t place = 0; place < kMostSuspects; ++place) {
      for (const std::vector<size_t>& order : orders) {
        if (place < order.size() && chosen.size() < kMostSuspects &&
            std::find(chosen.begin(), chosen.end(), order[place]) == chosen.end()) {
          chosen.push_back(order[place]);
        }
      }
    }
    for (const size_t index : chosen) {
      told.push_back(name_suspect(index, result));
    }
    Strings others;
    for (const size_t index : faults.front().all()) {
      if (std::find(chosen.begin(), chosen.end(), index) == chosen.end()) {
        others.push_back(fmt::format("{}:{}", name_of(hunks_.all()[index]), hunks_.line_of(index)));
      }
    }
    if (!others.empty()) {
      told.push_back("and " + abridge(join(others, ", "), kLongestList));
    }
    if (!faults.front().is_minimal) {
      told.emplace_back(
          "(these break it, but the time ran out before each was shown to be needed)");
    } else if (faults.size() > 1) {
      told.push_back(fmt::format("({} separate faults)", faults.size()));
    } else if (const size_t needed = faults.front().all().size(); needed > 1) {
      told.push_back(fmt::format("({} of the change's {} hunks break it together)", needed,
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
