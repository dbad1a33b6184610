#include "harness/run/test_run.h"

#include <csignal>

#include "harness/reuse/shortcuts.h"
#include "harness/run/assemble.h"
#include "harness/run/ctest_file.h"
#include "harness/run/execution.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"
#include "harness/trace/roll_call.h"
#include "harness/trace/story.h"
#include "runtime/protocol/helper.h"
#include "runtime/protocol/journal.h"

namespace archmatrix {
namespace {

constexpr Seconds kNativeTimeout{300};
constexpr Seconds kLongestDefaultTimeout{1500};

using Hook = TestCase::Hook;

// One CTest process over one target's tests.
class TestRun {
 public:
  TestRun(Session& session, const BuiltProject& built, const TestOptions& options,
          const Trial& trial, Observer& observer)
      : session_(session),
        built_(built),
        tests_(built.build().tests),
        target_(built.workspace().toolchain.target),
        runner_(options.run_as ? prepare_toolchain(*options.run_as, built.workspace().project.needs)
                               : built.workspace().toolchain),
        options_(options),
        trial_(trial),
        observer_(observer),
        storyteller_(built),
        temporary_(session.scratch_path()) {
    fs::create_directory(temporary_);
    for (size_t index = 0; index < tests_.size(); ++index) {
      const TestCase& test = tests_[index];
      const bool is_chosen = (test.is_placeholder && options.scope.programs.empty()) ||
                             options.selection.takes(test.name, test.labels);
      selected_.push_back(is_chosen && test.hook == Hook::kNone);
      if (selected_.back() || is_asked_for(test)) {
        outcome_of(index).result.reason = kInterrupted;
      }
    }
  }

  size_t selected_count() const { return outcomes_.size(); }

  Outcomes run() {
    try {
      // Where ordering is checked, one run's pass is not yet the verdict, so none is kept.
      if (options_.takes_shortcuts && target_.memory_model.empty()) {
        take_shortcuts();
      }
      if (run_hooks(Hook::kBefore)) {
        run_ctest();
        run_hooks(Hook::kAfter);
      }
    } catch (const Interrupted&) {
      // What has not been reported stays not-run.
    }
    survivors_.clear();
    for (auto& [index, execution] : executions_) {
      execution.journal.remove_leftovers();
    }
    const Instant now = std::chrono::steady_clock::now();
    for (auto& [index, outcome] : outcomes_) {
      outcome.journal.remove_leftovers();
      outcome.until = std::min(outcome.until, now);
    }
    remove_tree(temporary_);
    if (shortcuts_ && !shortcuts_->finish() && !interrupted()) {
      throw StalePass{};
    }
    return std::move(outcomes_);
  }

 private:
  Outcome& outcome_of(size_t index) {
    const TestCase& test = tests_[index];
    return outcomes_
        .try_emplace(index, Outcome{test.name, test.labels, test.programs, test.is_placeholder})
        .first->second;
  }

  bool is_asked_for(const TestCase& test) const {
    return options_.selection.names && options_.selection.names->contains(test.name);
  }

  Environment test_environment() const {
    Environment environment = built_.workspace().environment();
    environment["TMPDIR"] = temporary_;
    environment.try_emplace("TEST_PREMATURE_EXIT_FILE",
                            temporary_.parent_path() / protocol::kRunningTestsFile);
    return environment;
  }

  // As under CTest, the first to fail is the last to run. A hook has a row only if it fails.
  bool run_hooks(Hook moment) {
    for (size_t index = 0; index < tests_.size(); ++index) {
      if (tests_[index].hook != moment) {
        continue;
      }
      perform(index, tests_[index].folder, test_environment());
      report(index, "");
      throw_if_interrupted();
      if (outcomes_.at(index).result.status != Status::kPass) {
        for (auto& [other, outcome] : outcomes_) {
          if (!reported_.contains(other)) {
            outcome.result = {.reason = "a command that CTest runs before the tests failed"};
          }
        }
        return false;
      }
      if (!is_asked_for(tests_[index])) {
        outcomes_.erase(index);
      }
    }
    return true;
  }

  void take_shortcuts() {
    const Workspace& workspace = built_.workspace();
    Strings circumstances = runner_.launch({}, !workspace.project.settings.privileged);
    circumstances.push_back(std::to_string(default_timeout(workspace, options_.timeout).count() *
                                           target_.time_factor()));
    circumstances.push_back(digest_of(significant_environment(workspace.environment())));
    shortcuts_.emplace(session_, built_, temporary_, digest(circumstances));
    const std::optional<Changes> reach = options_.change && options_.repeat == 1
                                             ? reach_of(*options_.change, built_.record())
                                             : std::nullopt;
    for (auto& [index, outcome] : outcomes_) {
      const Pass* pass = reach ? shortcuts_->unreached_pass(index, *reach) : nullptr;
      if (pass == nullptr) {
        shortcuts_->expect(index);
        continue;
      }
      outcome.result = {
          .status = Status::kPass,
          .reason = "not run again: the change touches none of its programs and inputs",
          .seconds = pass->seconds,
          .cached = true,
          .log = session_.store_log(built_.with_user_paths(pass->output))};
      selected_[index] = false;
      reported_.insert(index);
      announce(outcome);
    }
  }

  void run_ctest() {
    if (std::count(selected_.begin(), selected_.end(), true) == 0) {
      return;
    }
    const Workspace& workspace = built_.workspace();
    const fs::path folder = session_.scratch_path();

    const Listener stand_ins(session_.scratch_path(),
                             [this](int connection) { serve(connection); });

    // One at a time is how plain `ctest` runs them, and all that a project is known to survive.
    const bool parallel =
        workspace.project.settings.parallel || !workspace.project.loose_files.empty();
    runs_ = plain_runs(tests_, selected_, parallel ? 4 : tests_.size());
    for (const auto& [first, members] : runs_) {
      for (const size_t index : members) {
        selected_[index] = index == first;
      }
    }
    write_file(folder / "CTestTestfile.cmake",
               ctest_file(built_.build(), selected_, stand_ins.path()));
    Command ctest{.arguments = {required_program("ctest"), "--label-regex", kSelectedLabel,
                                "--parallel", std::to_string(parallel ? 2 * workspace.cores : 1)},
                  .folder = folder,
                  .environment = test_environment(),
                  .on_line = [this](const std::string& line) { read_line(without_colours(line)); }};
    const Completion completion = archmatrix::run(ctest);
    const std::lock_guard lock(mutex_);
    for (auto& [index, outcome] : outcomes_) {
      if (!reported_.contains(index) && tests_[index].hook == Hook::kNone) {
        outcome.result = {.status = Status::kError,
                          .reason = "CTest gave no verdict: " + last_lines(completion.output, 1)};
      }
    }
  }

  Seconds timeout_of(const TestCase& test) const {
    if (test.timeout && *test.timeout > Seconds(0)) {
      return *test.timeout * target_.time_factor();
    }
    return default_timeout(built_.workspace(), options_.timeout, test.is_whole_suite);
  }

  Demand demand_of(const TestCase& test) const {
    Demand demand{test.runs_alone ? session_.scheduler().cores() : std::max(test.cores, 1),
                  {"test " + test.name}};
    for (const std::string& lock : test.locks) {
      demand.locks.push_back("resource " + lock);
    }
    return demand;
  }

  // What a fixture sets up lasts beyond one test, so targets take turns over all of theirs.
  void wait_for_fixture_turn() {
    const std::lock_guard lock(fixture_mutex_);
    if (!fixture_turn_) {
      fixture_turn_ = session_.scheduler().acquire({.cores = 0, .locks = {"fixtures"}});
    }
  }

  // An experiment needs only the verdict.
  bool wants_stories() const { return !options_.ceiling && !trial_.is_control; }

  void serve(int connection) {
    const Strings request = words(read_all(connection), {"\0", 1});
    if (request.size() < 2) {
      return;
    }
    const size_t number = std::stoul(request[0]);
    const Environment environment = parse_environment({request.begin() + 2, request.end()});
    const auto members = runs_.find(number);
    if (members == runs_.end()) {
      write_all(connection, perform(number, request[1], environment));
      return;
    }
    for (const size_t index : members->second) {
      perform(index, request[1], environment);
      report(index, "");
    }
  }

  // Runs the test when its turn comes, and gives the answer for its stand-in.
  std::string perform(size_t index, const fs::path& folder, const Environment& environment) {
    const TestCase& test = tests_.at(index);
    if (uses_fixture(test)) {
      wait_for_fixture_turn();
    }
    const Workspace& workspace = built_.workspace();
    Command command{
        .arguments =
            runner_.launch({}, !workspace.project.settings.privileged && !options_.privileged),
        .folder = folder,
        .environment = environment,
        .timeout = std::min(timeout_of(test), options_.ceiling.value_or(Seconds::max()))};
    set_trial(target_, trial_, command.environment);
    const fs::path journal = session_.scratch_path();
    if (wants_stories()) {
      command.on_timeout = [&](pid_t supervisor) { call_roll(supervisor, journal); };
    }
    if (options_.before_start) {
      options_.before_start(test, command, journal);
    }
    Execution execution;
    Instant from;
    try {
      const Scheduler::Grant turn = session_.scheduler().acquire(demand_of(test));
      from = std::chrono::steady_clock::now();
      execution = execute(test, built_, command, journal, [&](const Command& whole) {
        return shortcuts_ ? shortcuts_->run(index, whole) : archmatrix::run(whole);
      });
    } catch (const std::exception& error) {
      execution.overruling = {.status = Status::kError, .reason = error.what()};
    }
    const bool is_abnormal = execution.overruling || execution.completion.signal() != 0;
    std::string answer = stand_in_answer(test, execution, is_abnormal);
    record(index, std::move(execution), from);
    return answer;
  }

  static std::string stand_in_answer(const TestCase& test, const Execution& execution,
                                     bool is_abnormal) {
    const bool reads_output =
        std::any_of(test.properties.begin(), test.properties.end(),
                    [](const auto& property) { return property.first.ends_with("_EXPRESSION"); });
    return std::string{is_abnormal ? protocol::kAbnormalEnd : protocol::kNormalEnd,
                       static_cast<char>(execution.exit_code)} +
           (reads_output ? execution.completion.output : "");
  }

  void record(size_t index, Execution execution, Instant from) {
    const bool lingers = execution.completion.survivors || execution.journal.left_objects();
    const std::lock_guard lock(mutex_);
    Outcome& outcome = outcome_of(index);
    outcome.from = from;
    outcome.until = lingers ? Instant::max() : std::chrono::steady_clock::now();
    // A later test may need a daemon that this one started.
    if (execution.completion.survivors) {
      survivors_.push_back(std::move(execution.completion.survivors));
    }
    executions_[index] = std::move(execution);
  }

  void read_line(const std::string& line) {
    static const Pattern verdict(R"(^ *[0-9]+/[0-9]+ Test +#[0-9]+: ([0-9]+) \.* *\**(.*)$)");
    const std::optional<Strings> match = verdict.match(line);
    if (match && !runs_.contains(std::stoul((*match)[1]))) {
      report(std::stoul((*match)[1]), (*match)[2]);
    }
  }

  // With no word from CTest, the test is a plain case.
  void report(size_t index, const std::string& ctest_word) {
    if (interrupted()) {
      return;
    }
    const std::lock_guard lock(mutex_);
    Outcome& outcome = outcome_of(index);
    if (auto ran = executions_.extract(index)) {
      Execution& execution = ran.mapped();
      outcome.result =
          conclude(tests_[index], execution,
                   ctest_word.empty() ? ctest_word_for_plain(execution.completion, tests_[index])
                                      : ctest_word);
      outcome.result.reason = built_.with_user_paths(outcome.result.reason);
      outcome.result.seconds = execution.completion.time.count();
      outcome.result.log =
          session_.store_log(built_.with_user_paths(log_of(tests_[index], execution)));
      const Status status = outcome.result.status;
      if (wants_stories() && is_failure(status) && status != Status::kBuildError) {
        storyteller_.tell(tests_[index], execution, outcome.result);
      }
      if (shortcuts_) {
        // One pass among repetitions is no promise about the others.
        shortcuts_->note_verdict(
            index, status == Status::kPass && options_.repeat == 1 && !outcome.result.is_host_only,
            execution.completion);
      }
      outcome.journal = std::move(execution.journal);
      if (!fails_run(status)) {
        outcome.journal.keep_only({"claim", "created", "ordering"});
      }
    } else {
      outcome.result = unstarted(tests_[index], ctest_word);
    }
    reported_.insert(index);
    if (tests_[index].hook == Hook::kNone || fails_run(outcome.result.status)) {
      announce(outcome);
    }
  }

  void announce(const Outcome& outcome) const {
    Result shown{.status = outcome.result.status};
    apply_known_failures(built_.workspace().project.settings, outcome.name, target_.name, shown);
    observer_.has_run(target_.name, outcome.name, shown.status);
  }

  Session& session_;
  const BuiltProject& built_;
  const std::vector<TestCase>& tests_;
  const Target& target_;
  const Toolchain runner_;
  const TestOptions& options_;
  const Trial trial_;
  Observer& observer_;
  Storyteller storyteller_;
  const fs::path temporary_;
  std::optional<Shortcuts> shortcuts_;
  std::vector<bool> selected_;
  std::map<size_t, std::vector<size_t>> runs_;

  std::mutex fixture_mutex_;
  Scheduler::Grant fixture_turn_;

  std::mutex mutex_;
  std::map<size_t, Execution> executions_;  // ended, and not yet judged by CTest
  Outcomes outcomes_;
  std::set<size_t> reported_;
  std::vector<std::shared_ptr<Survivors>> survivors_;
};

}  // namespace

Seconds default_timeout(const Workspace& workspace, std::optional<Seconds> chosen,
                        bool for_whole_suite) {
  constexpr int kTestsInASuite = 12;
  const Seconds usual =
      std::min(kNativeTimeout * workspace.toolchain.target.time_factor(), kLongestDefaultTimeout);
  return chosen.value_or(workspace.project.settings.timeout.value_or(
      for_whole_suite ? usual * kTestsInASuite : usual));
}

Outcomes run_once(Session& session, const BuiltProject& built, const TestOptions& options,
                  const Trial& trial, Observer& observer, size_t rounds_to_announce) {
  TestRun run(session, built, options, trial, observer);
  if (run.selected_count() == 0) {
    return {};
  }
  if (rounds_to_announce > 0) {
    observer.will_run(built.workspace().toolchain.target.name,
                      run.selected_count() * rounds_to_announce);
  }
  return run.run();
}

}  // namespace archmatrix
