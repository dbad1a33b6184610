// The segments, semaphores and queues that a test created on this machine and did not remove.
#pragma once

#include "harness/journal/journal.h"

namespace archmatrix {

class IpcObjects {
 public:
  explicit IpcObjects(std::vector<IpcObject> created);
  IpcObjects(IpcObjects&&) = default;
  // Removes those that are still there.
  ~IpcObjects();

  bool empty() const { return objects_.empty(); }

 private:
  std::vector<IpcObject> objects_;
};

}  // namespace archmatrix
