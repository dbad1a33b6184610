#include "harness/execute/executor.h"

#include "harness/execute/forking_executor.h"

namespace archmatrix {

std::unique_ptr<Executor> make_executor(const ExecutorSetup& setup) {
  // A native program starts as fast as it forks.
  if (setup.watch && setup.toolchain.target.executor.is_emulated()) {
    return std::make_unique<ForkingExecutor>(setup);
  }
  return std::make_unique<LocalExecutor>(setup);
}

}  // namespace archmatrix
