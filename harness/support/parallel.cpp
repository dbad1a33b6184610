#include "harness/support/parallel.h"

#include <future>
#include <vector>

namespace archmatrix {

void in_parallel(size_t count, const std::function<void(size_t)>& work) {
  std::vector<std::future<void>> threads;
  threads.reserve(count);
  for (size_t index = 0; index < count; ++index) {
    threads.push_back(std::async(std::launch::async, work, index));
  }
  for (std::future<void>& thread : threads) {
    thread.get();
  }
}

void share_among(size_t threads, size_t count, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next;
  in_parallel(std::min(std::max<size_t>(threads, 1), count), [&](size_t /*thread*/) {
    try {
      for (size_t index = next++; index < count; index = next++) {
        work(index);
      }
    } catch (...) {
      next = count;
      throw;
    }
  });
}

}  // namespace archmatrix
