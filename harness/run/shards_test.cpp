#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

// Every field of a cell but its time and its log's name, in the matrix's order.
Strings contents(const Matrix& matrix) {
  Strings told;
  for (const TestRow& test : matrix.tests) {
    for (const TargetColumn& target : matrix.targets) {
      const Result& cell = test.results.at(target.name);
      told.push_back(
          join({test.name, join(test.labels, ","), target.name, std::string(info(cell.status).name),
                cell.reason, cell.reproduce, cell.log.empty() ? "" : "log"},
               " | "));
    }
  }
  return told;
}

class Shards : public Sandbox {
 protected:
  Shards() {
    write("a.c", "int main(void) { return 0; }\n");
    for (const char* run_id : {"SLURM_ARRAY_JOB_ID", "GITHUB_RUN_ID", "CI_PIPELINE_ID"}) {
      environment.erase(run_id);
    }
  }

  Strings run_shards(int count, const Strings& arguments) {
    Strings folders;
    codes.clear();
    for (int index = 1; index <= count; ++index) {
      folders.push_back(scratch.path() / ("shard-" + std::to_string(++made_)));
      Strings words{"run", "--diagnose", "0", "--out", folders.back(), "--shard"};
      words.push_back(std::to_string(index) + "/" + std::to_string(count));
      append(words, arguments);
      codes.push_back(archmatrix(words).exit_code);
    }
    return folders;
  }

  void expect_no_merge(const Strings& folders, const std::string& cause) const {
    Strings arguments{"report", "--out", scratch.path() / "merged"};
    append(arguments, folders);
    expect_refusal(arguments, cause);
    EXPECT_THAT(entries_of(scratch.path() / "merged"), IsEmpty());
  }

  std::vector<int> codes;

 private:
  int made_ = 0;
};

TEST_F(Shards, MergeToTheUnshardedMatrixWithItsDerivedCells) {
  use_sample("uneven");
  const Invocation whole = run({"--diagnose", "0"});
  ASSERT_EQ(whole.column("host-uchar"), (Cells{{"(build)", "skip"},
                                               {"codec.reads", "build-error"},
                                               {"codec.writes", "xfail"},
                                               {"plain", "pass"},
                                               {"big_pages", "skip"}}));
  ASSERT_EQ(whole.status("(build)", "host-64k"), "build-error");
  ASSERT_EQ(whole.status("plain", "host-16k"), "build-error");
  ASSERT_EQ(whole.status("plain", "host-align"), "error");
  for (const int count : {2, 6}) {
    Strings folders = run_shards(count, {});
    std::reverse(folders.begin(), folders.end());
    const Invocation merged = with_report("report", folders);
    EXPECT_EQ(contents(merged.matrix), contents(whole.matrix)) << merged.output;
    EXPECT_EQ(merged.exit_code, whole.exit_code);
    EXPECT_EQ(merged.matrix.shard, "1/1");
    EXPECT_THAT(merged.log("codec.reads", "host-uchar"), HasSubstr("needs a signed char"));
  }
  EXPECT_THAT(codes, ElementsAre(1, 0, 1, 1, 2, 0));
}

TEST_F(Shards, OnlyTheMergeJudgesWhetherAnythingRan) {
  write("CMakeLists.txt", R"(project(p NONE)
    enable_testing()
    add_test(NAME a COMMAND true)
    string(COMPARE EQUAL "${ARCHMATRIX_TARGET}" host-uchar is_off)
    set_tests_properties(a PROPERTIES DISABLED ${is_off}))");
  EXPECT_EQ(with_report("report", run_shards(2, {"-t", "host,host-uchar"})).exit_code, 0);
  EXPECT_THAT(codes, ElementsAre(0, 0));
  EXPECT_EQ(with_report("report", run_shards(2, {"-t", "host-uchar"})).exit_code, 2);

  write("archmatrix.toml", "packages = [\"libc6-dev\"]");
  const Invocation merged = with_report("report", run_shards(2, {"a.c", "-t", "host,mips"}));
  EXPECT_EQ(merged.status("a", "mips"), "skip");
  EXPECT_THAT(merged.output, HasSubstr("no big-endian target ran"));
  EXPECT_EQ(merged.exit_code, 2);
}

TEST_F(Shards, OneOfAnotherRunOfTheSameCommitIsRefused) {
  const Strings arguments{"a.c", "-t", "host,host-16k"};
  const auto make_old = [&](const std::string& folder) {
    edit(folder + "/matrix.json", R"("time":"2)", R"("time":"1)");
  };
  const Strings unnamed = run_shards(2, arguments);
  make_old(unnamed[1]);
  expect_no_merge(unnamed, "more than 6 hours apart");

  environment["CFLAGS"] = "-DNDEBUG";
  expect_no_merge({unnamed[0], run_shards(2, arguments)[1]}, "differ in their CFLAGS");

  environment["GITHUB_RUN_ID"] = "1";
  const Strings first = run_shards(2, arguments);
  environment["GITHUB_RUN_ID"] = "2";
  expect_no_merge({first[0], run_shards(2, arguments)[1]}, "differ in their --run-id");
  make_old(first[1]);
  EXPECT_EQ(with_report("report", first).exit_code, 0);
}

TEST_F(Shards, OneThatIsKilledDoesNotLeaveTheLastRunsReport) {
  write("archmatrix.toml", "test = 'if test -e " + (scratch.path() / "pid").string() +
                               "; then kill -KILL $(cat " + (scratch.path() / "pid").string() +
                               "); fi'");
  const Strings folders = run_shards(2, {"-t", "host,host-16k"});
  shell("sh -c 'echo $$ > ../pid; exec archmatrix run -t host,host-16k --shard 2/2 --out " +
        folders[1] + "' || true");
  expect_no_merge(folders, "is partial");
}

TEST_F(Shards, AnythingButTheShardsOfOneRunIsRefused) {
  write("CMakeLists.txt",
        "project(p NONE)\nenable_testing()\nadd_test(NAME a COMMAND true)\n"
        "add_test(NAME b COMMAND true)\n");
  write("archmatrix.toml", "targets = [\"host\", \"host-16k\"]");
  commit("first");
  const Strings good = run_shards(3, {});
  const auto with_third = [&](const Strings& arguments) {
    const fs::path third = scratch.path() / "third";
    Strings words{"run", "--out", third};
    append(words, arguments);
    archmatrix(words);
    return Strings{good[0], good[1], third};
  };
  write("slurm-1.out", "a stray file changes nothing");
  EXPECT_EQ(with_report("report", with_third({"--shard", "3/3"})).exit_code, 0);

  expect_no_merge({good[0]}, "missing shard 2/3, 3/3");
  expect_no_merge({good[0], good[1]}, "missing shard 3/3");
  expect_no_merge({good[0], good[1], good[1], good[2]}, "shard 2/3 is there twice");
  expect_no_merge(with_third({}), "is not a shard");
  expect_no_merge(with_third({"--shard", "3/4"}), "number of shards");
  expect_no_merge(with_third({"--shard", "3/3", "-R", "a"}), "selection of tests");
  expect_no_merge(with_third({"--shard", "3/3", "-t", "host"}), "their targets");
  expect_no_merge(with_third({"--shard", "3/3", "--", "-DX=1"}), "build arguments");
  write("a.c", "");
  expect_no_merge(with_third({"--shard", "3/3"}), "their sources");
  commit("second");
  expect_no_merge(with_third({"--shard", "3/3"}), "their commit");
  edit(good[1] + "/matrix.json", R"("shard":"2/3")", R"("shard":"3/3")");
  expect_no_merge(good, "should hold the targets");
  edit(good[0] + "/matrix.json", R"("partial":false)", R"("partial":true)");
  expect_no_merge(good, "is partial");

  for (const char* shard : {"0/2", "3/2", "1/0", "1", "-1/2", "1/2/3", "1/99999999999999999999"}) {
    EXPECT_THAT(archmatrix({"run", std::string("--shard=") + shard}).output,
                HasSubstr("is not a shard"));
  }
}

}  // namespace
}  // namespace archmatrix
