// What all the evaluations of one command share: the scheduler, a scratch folder, and whoever
// watches the progress.
#pragma once

#include "harness/matrix/status.h"
#include "harness/support/cache.h"
#include "harness/support/listener.h"
#include "harness/support/parallel.h"
#include "harness/support/scheduler.h"

namespace archmatrix {

// Called from many threads.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void enters(const std::string& /*target*/, const std::string& /*stage*/) {}
  virtual void will_run(const std::string& /*target*/, size_t /*tests*/) {}
  virtual void has_run(const std::string& /*target*/, const std::string& /*test*/, Status) {}
  virtual void reruns(const std::string& /*target*/, std::string_view /*why*/) {}
  // Work that follows the tests, such as the search for causes. It may be called often.
  virtual void investigates(const std::string& /*what*/) {}
  virtual void leaves(const std::string& /*target*/) {}
};

class Session {
 public:
  explicit Session(int cores);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  Scheduler& scheduler() { return scheduler_; }
  // Limits how many targets build at once, so that the first finish early.
  Scheduler& builders() { return builders_; }
  // Limits how many targets are under way at once, and with that the memory in use.
  Scheduler& lanes() { return lanes_; }
  TemporaryFolder& scratch() { return scratch_; }
  // Keeps a log until the report is written.
  fs::path store_log(const std::string& text);

 private:
  CacheLease lease_;
  Scheduler scheduler_;
  Scheduler builders_;
  Scheduler lanes_;
  TemporaryFolder scratch_;
  Listener compilers_;
};

}  // namespace archmatrix
