#include <nlohmann/json.hpp>

#include "harness/matrix/history.h"
#include "harness/project/settings.h"
#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

using nlohmann::json;

// fixtures/released holds what released versions stored. It never changes.
class ReleasedFormats : public Sandbox {
 protected:
  const fs::path released = repository() / "fixtures/released/format-1";
};

TEST_F(ReleasedFormats, EveryValueOfAMatrixSurvivesReadingAndWriting) {
  std::vector<fs::path> files = runs_in_history(released / "history");
  ASSERT_EQ(files.size(), 2);
  files.push_back(released / "matrix.json");
  for (const fs::path& file : files) {
    for (const json& change :
         json::diff(json::parse(read_file(file)), json::parse(render_json(read_matrix(file))))) {
      EXPECT_EQ(change.at("op"), "add") << file << change;
    }
  }
}

TEST_F(ReleasedFormats, AHistoryStillGivesItsRegressions) {
  fs::copy(released, project, fs::copy_options::recursive);
  const Invocation result = with_report("report", {"matrix.json", "--history", "history"});
  EXPECT_EQ(result.exit_code, 1) << result.output;
  EXPECT_EQ(result.cell("store.port", "mips").change, "regressed");
  EXPECT_EQ(result.cell("store.mask", "mips").change, "fixed");
  EXPECT_EQ(result.matrix.history.runs.size(), 2);
}

TEST_F(ReleasedFormats, EverySettingKeepsItsMeaning) {
  Settings settings;
  settings.read(released / "archmatrix.toml");
  EXPECT_THAT(settings.build_arguments, ElementsAre("-DBUILD_TESTS=ON"));
  EXPECT_EQ(settings.timeout, Seconds(60));
  EXPECT_TRUE(settings.parallel);
  EXPECT_THAT(settings.optional_packages,
              ElementsAre(testing::MatchesRegex("zlib1g-dev host( host@[^ ]*)*")));
  EXPECT_EQ(settings.environment["POOL_TRACE"], "0");
  const Target own = settings.default_targets().back();
  EXPECT_EQ(own.name, "small-pages");
  EXPECT_EQ(own.traits.page_size, 4096);
  EXPECT_EQ(own.compiler.flags.back(), "-fsigned-char");
  EXPECT_EQ(own.executor.slowdown, 30);
  EXPECT_THAT(settings.known_failures.at(0).targets, testing::Contains("mips"));
}

}  // namespace
}  // namespace archmatrix
