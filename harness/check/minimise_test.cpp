#include "harness/check/minimise.h"

#include <gmock/gmock.h>

#include <random>

namespace archmatrix {
namespace {

TEST(Minimise, FindsTheFaultyHunkAmongThoseThatItNeeds) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::vector<Hunk> hunks;
    HunkSet all;
    for (size_t file = 0, count = 2 + random() % 40; hunks.size() < count; file += random() % 2) {
      all.insert(hunks.size());
      hunks.push_back({std::to_string(file)});
    }
    // The faulty hunk uses a declaration in another, and so does a harmless one.
    const size_t faulty = random() % hunks.size();
    const size_t declaration = (faulty + 1 + random() % (hunks.size() - 1)) % hunks.size();
    const size_t other_user = random() % hunks.size();
    size_t trials = 0;
    const Culprits found = minimise(hunks, all, [&](const HunkSet& chosen) {
      ++trials;
      if (!chosen.contains(declaration) &&
          (chosen.contains(faulty) || chosen.contains(other_user))) {
        return Health::kUntestable;
      }
      return chosen.contains(faulty) ? Health::kBad : Health::kGood;
    });
    ASSERT_EQ(found.decisive, HunkSet{faulty}) << round;
    ASSERT_EQ(found.supporting, HunkSet{declaration}) << round;
    ASSERT_LE(trials, 45U) << round;
  }
}

TEST(Minimise, LeavesCostlyHunksForLast) {
  std::vector<HunkSet> tried;
  const auto trial = [&](const HunkSet& chosen) {
    tried.push_back(chosen);
    return chosen.contains(2) ? Health::kBad : Health::kGood;
  };
  EXPECT_EQ(minimise({{"Makefile.am"}, {"a.c"}, {"b.c"}, {"c.c"}}, {0, 1, 2, 3}, trial, {0}).all(),
            HunkSet{2});
  EXPECT_TRUE(std::is_partitioned(tried.begin(), tried.end(),
                                  [](const HunkSet& set) { return set.contains(0); }));
}

TEST(Minimise, SaysWhenTheTimeRanOut) {
  const Culprits found =
      minimise({{"a"}, {"b"}}, {0, 1}, [](const HunkSet&) { return std::nullopt; });
  EXPECT_FALSE(found.is_minimal);
  EXPECT_THAT(found.decisive, testing::IsEmpty());
}

}  // namespace
}  // namespace archmatrix
