#include "harness/run/session.h"

#include "runtime/protocol/variables.h"

namespace archmatrix {

Session::Session(int cores)
    : scheduler_(cores),
      builders_(cores + 1),
      lanes_(2 * cores),
      compilers_(scratch_.new_path(), [this](int compiler) {
        const Scheduler::Grant core = scheduler_.acquire({});
        write_all(compiler, "+");
        read_all(compiler);
      }) {
  TemporaryFolder::remove_abandoned();
  setenv(protocol::kCoreSocketVariable, compilers_.path().c_str(), 1);
}

Session::~Session() {
  unsetenv(protocol::kCoreSocketVariable);
}

fs::path Session::store_log(const std::string& text) {
  constexpr size_t kLogLimit = 1 << 20;
  fs::path file = scratch_.new_path();
  write_file(file, abridge(text, kLogLimit));
  return file;
}

}  // namespace archmatrix
