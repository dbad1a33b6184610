#include "harness/run/dispatcher.h"

#include "harness/cases/junit_files.h"
#include "harness/run/ctest_driver.h"
#include "harness/support/interrupt.h"

namespace archmatrix {
namespace {

using Hook = TestCase::Hook;

class Dispatcher {
 public:
  Dispatcher(const Plan& plan, const TestRunner& runner, Scheduler& scheduler,
             const std::function<void(FinishedTest&)>& on_finish)
      : plan_(plan),
        tests_(plan.build.tests),
        runner_(runner),
        scheduler_(scheduler),
        on_finish_(on_finish) {}

  void run_all(const Environment& environment, TemporaryFolder& scratch) {
    if (!run_hooks(Hook::kBefore, environment)) {
      return give_up_on(true,
                        {Status::kNotRun, "a command that CTest runs before the tests failed"});
    }
    if (std::any_of(plan_.tests.begin(), plan_.tests.end(),
                    std::mem_fn(&PlannedTest::is_selected))) {
      const std::string last_line = drive_ctest(
          plan_, environment, scheduler_.cores(), scratch,
          {std::bind_front(&Dispatcher::run, this), std::bind_front(&Dispatcher::conclude, this)});
      give_up_on(false, {Status::kError, "CTest gave no verdict: " + last_line});
    }
    run_hooks(Hook::kAfter, environment);
  }

 private:
  // As under CTest, the first to fail is the last to run.
  bool run_hooks(Hook moment, const Environment& environment) {
    for (size_t index = 0; index < tests_.size(); ++index) {
      if (tests_[index].hook != moment) {
        continue;
      }
      const TestEnd end = run(index, tests_[index].folder, environment);
      const bool passed = !end.is_abnormal && end.exit_code == 0;
      conclude(index, passed ? Verdict::kPassed : Verdict::kFailed);
      throw_if_interrupted();
      if (!passed) {
        return false;
      }
    }
    return true;
  }

  TestEnd run(size_t index, const fs::path& folder, const Environment& environment) {
    // What a fixture sets up lasts beyond one test, so targets take turns over all of theirs.
    if (tests_[index].uses_fixture()) {
      std::call_once(has_fixture_turn_, [&] {
        fixture_turn_ = scheduler_.acquire({.cores = 0, .locks = {"fixtures"}});
      });
    }
    TestCommand command = plan_.command_for(index, folder, environment);
    FinishedTest test{.index = index, .folder = folder, .environment = environment};
    {
      const Scheduler::Grant turn = scheduler_.acquire(plan_.tests[index].demand);
      test.from = std::chrono::steady_clock::now();
      test.evidence = runner_.run(std::move(command));
    }
    RunRecord& record = test.evidence.run;
    test.until = record.leftovers ? Instant::max() : std::chrono::steady_clock::now();
    TestEnd end{test.evidence.exit_code(),
                record.process.signal() != 0 || overrule(tests_[index], test.evidence),
                record.process.output};
    const std::lock_guard lock(mutex_);
    if (record.leftovers) {
      leftovers_.push_back(std::move(record.leftovers));
    }
    awaiting_verdict_[index] = std::move(test);
    return end;
  }

  void conclude(size_t index, Verdict verdict) {
    const std::lock_guard lock(mutex_);
    auto ran = awaiting_verdict_.extract(index);
    if (!ran && verdict != Verdict::kDisabled && verdict != Verdict::kNotRun) {
      verdict = Verdict::kUnstartable;
    }
    FinishedTest test = ran ? std::move(ran.mapped()) : FinishedTest{index};
    test.result = judge(tests_.at(index), test.evidence, verdict);
    finish(std::move(test));
  }

  void give_up_on(bool hooks_too, const Result& result) {
    for (size_t index = 0; index < tests_.size(); ++index) {
      const bool is_owed = plan_.tests[index].has_row || awaiting_verdict_.contains(index);
      if (is_owed && (hooks_too || tests_[index].hook == Hook::kNone)) {
        finish({.index = index, .result = result});
      }
    }
  }

  void finish(FinishedTest test) {
    if (!interrupted() && finished_.insert(test.index).second) {
      on_finish_(test);
    }
  }

  const Plan& plan_;
  const std::vector<TestCase>& tests_;
  const TestRunner& runner_;
  Scheduler& scheduler_;
  const std::function<void(FinishedTest&)>& on_finish_;

  std::once_flag has_fixture_turn_;
  Scheduler::Grant fixture_turn_;

  std::mutex mutex_;
  std::map<size_t, FinishedTest> awaiting_verdict_;
  std::set<size_t> finished_;
  std::vector<std::shared_ptr<void>> leftovers_;
};

}  // namespace

Evidence TestRunner::run(TestCommand command) const {
  const TestCase& test = command.test;
  Evidence evidence;
  if (test.unbuilt || command.arguments.empty()) {
    // A failed build may explain a missing file, but not a command that is not on the search path.
    const bool names_file =
        test.command.empty() || test.is_placeholder || mentions(test.command[0], "/");
    evidence.build_failure = test.unbuilt || !names_file ? test.unbuilt : build.failure;
    evidence.lacks_program = !evidence.build_failure;
    return evidence;
  }
  try {
    evidence.was_started = true;
    const JunitFiles junit(command.folder, junit_patterns);
    evidence.run = executor.run(command);
    if (const std::optional<RerunReason> reason = reason_to_rerun(evidence.run)) {
      on_rerun(test, *reason);
      evidence.run.leftovers.reset();
      command.may_watch = false;
      evidence.run = executor.run(command);
    }
    evidence.junit_reports = junit.written();
    ProcessResult& ran = evidence.run.process;
    if (test.read_verdict && !ran.timed_out) {
      evidence.driver_verdict = test.read_verdict(ran);
    }
    evidence.build_failure = evidence.driver_verdict == Verdict::kUnbuilt
                                 ? failure_in(ran.output)
                                 : broken_product(build, evidence.run);
    evidence.is_host_only = !ran_target_code(evidence.run.journal, origins);
    evidence.foreign_program = foreign_program(evidence.run.journal, origins);
  } catch (const std::exception& error) {
    evidence.run.fault = error.what();
  }
  return evidence;
}

void dispatch(const Plan& plan, const Environment& environment, const TestRunner& runner,
              Scheduler& scheduler, TemporaryFolder& scratch,
              const std::function<void(FinishedTest&)>& on_finish) {
  try {
    Dispatcher(plan, runner, scheduler, on_finish).run_all(environment, scratch);
  } catch (const Interrupted&) {
    // The tests that have finished keep their results.
  }
}

}  // namespace archmatrix
