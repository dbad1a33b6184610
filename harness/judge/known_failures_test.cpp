#include "harness/judge/known_failures.h"

#include "harness/matrix/identity.h"
#include "harness/project/baseline_file.h"
#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

Result applied(const Settings& settings, Result result, const std::string& target = "mips") {
  apply_known_failures(settings, "pool.wraps", target, result);
  return result;
}

Settings with(const std::vector<KnownFailure>& list, const Baseline& baseline = {}) {
  Settings settings;
  settings.known_failures = list;
  settings.baseline = baseline;
  return settings;
}

TEST(AcceptedFailures, ExcuseOnlyTheCodesFault) {
  const std::map<Status, Status> changed{{Status::kPass, Status::kUnexpectedPass},
                                         {Status::kFlaky, Status::kExpectedFailure},
                                         {Status::kFail, Status::kExpectedFailure},
                                         {Status::kTimeout, Status::kExpectedFailure},
                                         {Status::kCrash, Status::kExpectedFailure}};
  const Settings settings = with({{Pattern("^pool"), {"mips"}, "a cast"}});
  for (const StatusInfo& entry : kStatuses) {
    EXPECT_EQ(applied(settings, {entry.status}).status,
              changed.contains(entry.status) ? changed.at(entry.status) : entry.status)
        << entry.name;
    EXPECT_EQ(applied(settings, {entry.status}, "ppc64").status, entry.status);
  }
}

TEST(AcceptedFailures, ExcuseOnlyABuildErrorThatTheyDescribe) {
  const auto excuses = [](const std::string& reason) {
    return applied(with({{Pattern("pool"), {}, reason}}), {Status::kBuildError}).status ==
           Status::kExpectedFailure;
  };
  for (const char* reason :
       {"Does not compile without SSE", "link error: no libatomic", "fails to build"}) {
    EXPECT_TRUE(excuses(reason)) << reason;
  }
  for (const char* reason :
       {"an old char bug", "the linked list is corrupt", "a compiler bug in the optimiser"}) {
    EXPECT_FALSE(excuses(reason)) << reason;
  }
}

TEST(AcceptedFailures, ABaselineExcusesOnlyItsMarks) {
  const Settings settings = with({}, {{"pool.wraps", {{"mips", {"case a", "case b"}}}}});
  const Result partly = applied(settings, {.status = Status::kFail,
                                           .identity = {"case a"},
                                           .cases = {{"a", Status::kFail}, {"b", Status::kPass}}});
  EXPECT_EQ(partly.status, Status::kExpectedFailure);
  EXPECT_TRUE(partly.has_detail(kMendedDetail));
  EXPECT_EQ(applied(settings,
                    {.status = Status::kFail,
                     .identity = {"case a", "case z"},
                     .cases = {{"a", Status::kFail}, {"b", Status::kPass}, {"z", Status::kFail}}})
                .status,
            Status::kFail);
  EXPECT_EQ(applied(settings, {Status::kBuildError}).status, Status::kBuildError);
  EXPECT_EQ(applied(settings, {Status::kPass}).status, Status::kPass);
}

TEST(AcceptedFailures, ABaselinesFileKeepsAnyText) {
  const TemporaryFolder folder;
  const Baseline baseline{
      {"a\"b\\\n'é",
       {{"mips", {"x", "y\t\"\"\""}}, {"ppc64", {"x", "y\t\"\"\""}}, {"host", {"z"}}}}};
  write_file(folder.path() / "file", baseline_text(baseline));
  EXPECT_EQ(read_baseline(folder.path() / "file"), baseline);
  write_file(
      folder.path() / "file",
      "# above\n[[failure]]\ntest = 'z'\ntargets = ['mips'] # beside\nidentity = ['a # mark']\n");
  EXPECT_THAT(
      baseline_text({{"a", {{"mips", {"x"}}}}, {"z", {{"mips", {"x"}}}}}, folder.path() / "file"),
      HasSubstr("]\n\n# above\n# beside\n[[failure]]\ntest = \"z\""));
  EXPECT_THAT(baseline_text(baseline), HasSubstr(R"(targets = ["mips", "ppc64"])"));
}

}  // namespace
}  // namespace archmatrix
