// The one budget of cores, shared by every compiler and test of every target, and the locks that
// keep tests apart across targets.
#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <set>

#include "harness/support/text.h"

namespace archmatrix {

struct Demand {
  int cores = 1;  // more than there are means all of them
  Strings locks = {};
};

class Scheduler {
 public:
  // Gives back what was granted when its last copy goes.
  using Grant = std::shared_ptr<const Demand>;

  explicit Scheduler(int cores) : cores_(cores), free_cores_(cores) {}

  // Waits its turn: first come, first served, among those whose locks are free. Takes everything
  // at once, so it cannot deadlock.
  Grant acquire(Demand demand);
  int cores() const { return cores_; }

 private:
  bool locks_are_free(const Demand& demand) const;
  bool is_next(const Demand& demand) const;
  void release(const Demand& demand);

  const int cores_;
  std::mutex mutex_;
  std::condition_variable changed_;
  int free_cores_;
  std::set<std::string> held_;
  std::list<const Demand*> waiting_;
};

}  // namespace archmatrix
