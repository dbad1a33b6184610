#include "harness/run/ctest_driver.h"
#include "harness/testing/fakes.h"

namespace archmatrix {
namespace {

TEST(CTestLine, GivesTheTestsNumberAndVerdict) {
  using enum Verdict;
  const std::map<std::string, Verdict> endings{
      {"   Passed    0.01 sec", kPassed},
      {"***Failed    0.01 sec", kFailed},
      {"***Skipped   0.01 sec", kSkipped},
      {"***Not Run   0.00 sec", kNotRun},
      {"***Not Run (Disabled)   0.00 sec", kDisabled},
      {"Subprocess killed***Exception:   0.01 sec", kFailed},
      {"\033[0;32m   Passed  \033[0;0m  0.01 sec", kPassed},
      {"***Failed  Required regular expression not found. Regex=[Passed", kLacksPattern},
      {"***Failed  Error regular expression found in output. Regex=[x]  0.01 sec",
       kHasForbiddenPattern}};
  for (const auto& [ending, verdict] : endings) {
    EXPECT_EQ(parse_ctest_line(" 3/12 Test  #3: 17 ......." + ending),
              std::pair(size_t{17}, verdict))
        << ending;
  }
  EXPECT_FALSE(parse_ctest_line("    Start  3: 17"));
}

}  // namespace
}  // namespace archmatrix
