#include "harness/watch/step.h"

#include <random>

#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

TEST(Changes, AffectOnlyTheLooksThatWouldSeeThem) {
  Changes changes;
  changes.add("source/edited", Changes::kContent);
  changes.add("source/new/added");
  EXPECT_TRUE(changes.affects({Look::kContent, "source/edited", ""}));
  EXPECT_TRUE(changes.affects({Look::kStatus, "source/edited", ""}));
  EXPECT_FALSE(changes.affects({Look::kPresence, "source/edited", ""}));
  EXPECT_FALSE(changes.affects({Look::kListing, "source", ""}));
  EXPECT_TRUE(changes.affects({Look::kListing, "source/new", ""}));
  EXPECT_TRUE(changes.affects({Look::kPresence, "source/new/added/within", ""}));
  EXPECT_FALSE(changes.affects({Look::kContent, "source/new/added-too", ""}));
}

TEST(Changes, SpreadToReadersAndToOtherWritersOfAnOutput) {
  InputTable table("/workspace");
  const auto reads = [&](const char* path) {
    return Inputs{table.add({Look::kContent, path, ""})};
  };
  const std::vector<Step> steps{{reads("a.o"), {"program"}},
                                {reads("a.c"), {"a.o"}},
                                {reads("b.c"), {"b.o"}},
                                {{}, {"program"}}};
  Changes changes;
  changes.add("a.c", Changes::kContent);
  std::vector<bool> marked(steps.size());
  propagate(steps, table, marked, changes);
  EXPECT_THAT(marked, ElementsAre(true, true, false, true));
  EXPECT_TRUE(changes.covers("program"));
}

TEST(PathResolver, AgreesWithTheKernelOnRandomTreesOfLinks) {
  const TemporaryFolder root;
  std::mt19937 random(12);
  const auto random_path = [&] {
    std::string path = ".";
    for (size_t parts = 1 + random() % 4; parts > 0; --parts) {
      path += Strings{"/a", "/b", "/c", "/d", "/.", "/a/.."}[random() % 6];
    }
    return path;
  };
  std::error_code refused;
  for (int entry = 0; entry < 400; ++entry) {
    if (random() % 2 == 0) {
      fs::create_directory(root.path() / random_path(), refused);
    } else {
      fs::create_symlink(random() % 2 == 0 ? root.path() / random_path() : fs::path(random_path()),
                         root.path() / random_path(), refused);
    }
  }
  PathResolver resolver;
  int through_links = 0;
  for (int round = 0; round < 2000; ++round) {
    const fs::path path = root.path() / random_path();
    const ResolvedPath resolved = resolver.resolve(path);
    if (const fs::path real = fs::canonical(path, refused); !refused) {
      ASSERT_EQ(resolved.path + resolved.rest, real) << path;
      through_links += resolved.links.empty() ? 0 : 1;
    }
  }
  EXPECT_GT(through_links, 50);
}

}  // namespace
}  // namespace archmatrix
