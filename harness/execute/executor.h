// An executor runs a test's command on the target's machine, and says what happened. It knows
// nothing of the order of tests, and judges nothing.
#pragma once

#include "harness/journal/journal.h"
#include "harness/plan/plan.h"

namespace archmatrix {

// Output past this loses its middle.
constexpr size_t kTestOutputLimit = 16 << 20;

struct RunRecord {
  ProcessResult process = {};
  Journal journal = {};
  // Why the result is the executor's doing and not the test's; empty if nothing went wrong.
  std::string fault = {};
  // What it read and wrote, if it was watched throughout.
  std::optional<Step> files = {};
  // Whether a call that waited for the watcher may have failed with EINTR.
  bool was_disturbed = false;
  // The processes and segments that it left, which a later test may need. They go when this does.
  std::shared_ptr<void> leftovers = {};
};

class Executor {
 public:
  virtual ~Executor() = default;
  // May be called from many threads at once. Throws Interrupted, or an Error if it cannot start the
  // command.
  virtual RunRecord run(const TestCommand& command) = 0;
};

// Where the watcher keeps what it learns, and what it ignores.
struct WatchSetup {
  WorkspaceRecord& record;
  TraceSetting setting;
};

struct ExecutorSetup {
  const Toolchain& toolchain;
  TemporaryFolder& scratch;
  // Set if the executor may watch the tests of this plan, and fork their cases.
  const Plan* plan = nullptr;
  std::optional<WatchSetup> watch = {};
};

// The executor for the toolchain's target.
std::unique_ptr<Executor> make_executor(const ExecutorSetup& setup);

}  // namespace archmatrix
