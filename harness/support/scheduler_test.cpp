#include "harness/support/scheduler.h"

#include <random>

#include "harness/run/session.h"
#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

TEST(Scheduler, NeverGrantsMoreThanItHas) {
  constexpr int kCores = 3;
  Scheduler scheduler(kCores);
  std::atomic<int> busy;
  std::array<std::atomic<int>, 3> holders{};
  in_parallel(8, [&](size_t seed) {
    std::mt19937 random(seed);
    for (int round = 0; round < 200; ++round) {
      const size_t lock = random() % holders.size();
      const auto grant =
          scheduler.acquire({static_cast<int>(random() % 5), {std::to_string(lock)}});
      EXPECT_LE(busy += grant->cores, kCores);
      EXPECT_EQ(++holders.at(lock), 1);
      std::this_thread::yield();
      --holders.at(lock);
      busy -= grant->cores;
    }
  });
}

}  // namespace
}  // namespace archmatrix
