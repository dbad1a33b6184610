#include "harness/support/scheduler.h"

namespace archmatrix {

Scheduler::Grant Scheduler::acquire(Demand demand) {
  demand.cores = std::min(demand.cores, cores_);
  std::unique_lock lock(mutex_);
  const auto place = waiting_.insert(waiting_.end(), &demand);
  changed_.wait(lock, [&] { return is_next(demand); });
  waiting_.erase(place);
  free_cores_ -= demand.cores;
  held_.insert(demand.locks.begin(), demand.locks.end());
  changed_.notify_all();
  return {new Demand(std::move(demand)), [this](const Demand* granted) {
            release(*granted);
            delete granted;
          }};
}

bool Scheduler::locks_are_free(const Demand& demand) const {
  return std::none_of(demand.locks.begin(), demand.locks.end(),
                      [&](const std::string& name) { return held_.contains(name); });
}

bool Scheduler::is_next(const Demand& demand) const {
  if (demand.cores > free_cores_ || !locks_are_free(demand)) {
    return false;
  }
  return demand.cores == 0 ||
         &demand == *std::find_if(waiting_.begin(), waiting_.end(), [&](const Demand* other) {
           return other->cores > 0 && locks_are_free(*other);
         });
}

void Scheduler::release(const Demand& demand) {
  const std::lock_guard lock(mutex_);
  free_cores_ += demand.cores;
  for (const std::string& name : demand.locks) {
    held_.erase(name);
  }
  changed_.notify_all();
}

}  // namespace archmatrix
