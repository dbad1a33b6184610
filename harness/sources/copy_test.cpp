// The copy of the sources that each target builds.
#include <random>

#include "harness/project/build_tree.h"
#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

class SourceCopy : public Sandbox {
 protected:
  Invocation run_script(const std::string& script, const std::string& targets = "host") const {
    write("archmatrix.toml", "test = '''" + script + "'''\n" + more_settings);
    return run({"-t", targets, "--diagnose", "0"});
  }

  std::string more_settings;
};

Cells contents_of(const fs::path& folder) {
  Cells contents;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    contents[entry.path().lexically_relative(folder)] =
        std::to_string(static_cast<int>(entry.status().permissions())) +
        (entry.is_directory()
             ? "/"
             : read_file(entry) +
                   std::to_string(entry.last_write_time().time_since_epoch().count()));
  }
  return contents;
}

void change_something(const fs::path& folder, std::mt19937& random) {
  fs::path path = folder;
  for (size_t depth = random() % 3 + 1; depth > 0; --depth) {
    if (fs::is_regular_file(path)) {
      fs::remove(path);
    }
    path /= std::string(1, static_cast<char>('a' + random() % 3));
  }
  if (fs::exists(path) && random() % 3 == 0) {
    fs::permissions(path, fs::perms(0700 + random() % 0100));
    return;
  }
  if (fs::exists(path.parent_path())) {
    remove_tree(path);
  }
  if (random() % 3 != 0) {
    write_file(path, std::to_string(random()));
    fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(random() % 3));
  }
}

TEST_F(SourceCopy, FollowsRandomEditsAndUndoesWhatTestsDo) {
  const fs::path workspace = scratch.path() / "workspace";
  fs::create_directory(workspace);
  WorkspaceRecord record(workspace);
  std::mt19937 random(7);
  for (int round = 0; round < 200; ++round) {
    change_something(project, random);
    const SourceTree sources = list_sources({project, project});
    BuildTree tree(sources, workspace, "data/none", record);
    const Snapshot now = tree.snapshot();
    tree.reset(now, tree.mirror().changes(now));
    ASSERT_EQ(contents_of(workspace / kSourceCopy), contents_of(project)) << "round " << round;
    ASSERT_EQ(tree.snapshot(), record.tree) << "round " << round;
    change_something(workspace / kSourceCopy, random);
  }
}

TEST_F(SourceCopy, NoLinkLeadsATestToTheUsersFiles) {
  project = scratch.path() / "real/project";
  write("data/file", "precious\n");
  write("../library/file", "precious\n");
  write("../neighbour", "seen\n");
  shell(R"(ln -s real ../../alias; ln -s "$PWD/data" ../back
           ln -s "$PWD/data" absolute; ln -s "$PWD/../../alias/project/data" aliased
           ln -s ../project/data round; ln -s ../back by_outside; ln -s .. up; ln -s ../library beside
           ln -s "$PWD/data/new" dangling; ln -s loop loop)");
  const Invocation result = run_script(R"sh(
for folder in absolute aliased round by_outside up/project/data up/back beside; do
  echo "$folder" >> "$folder/file"
done
echo new > dangling
test "$(wc -l < data/file) $(cat data/new up/neighbour beside/../neighbour | xargs)" = "7 new seen seen"
)sh");
  EXPECT_EQ(result.exit_code, 0) << result.output;
  EXPECT_EQ(shell("cat data/* ../library/file"), "precious\nprecious\n");
}

TEST_F(SourceCopy, ALinkBackFromAFolderTooLargeToCopyLeadsIntoTheCopy) {
  write("settings/mine", "precious");
  shell(
      "mkdir -p ../large/deep; truncate -s 70M ../large/data; ln -s ../large large; "
      "ln -s \"$PWD/settings\" ../large/deep/back");
  const std::string script =
      "test -s large/data && : > large/deep/back/mine && ! test -s settings/mine";
  EXPECT_EQ(run_script(script).exit_code, 0);
  EXPECT_EQ(read_file(project / "settings/mine"), "precious");
}

TEST_F(SourceCopy, AToolThatRefusesHardLinksGetsItsOwnData) {
  shell("head -c 9M /dev/zero > large");
  EXPECT_EQ(run_script("gzip large", "host,host-64k").exit_code, 0);
}

TEST_F(SourceCopy, KeepsModes) {
  shell(
      "echo > fixed; chmod 444 fixed; echo > key; mkdir closed; echo > closed/file; chmod 555 "
      "closed");
  const std::string script = "test $(stat -c %a fixed key closed | tr -d '\\n') = 444600555";
  EXPECT_EQ(run_script(script).exit_code, 1);
  shell("chmod 600 key");
  EXPECT_EQ(run_script(script).exit_code, 0);
}

TEST_F(SourceCopy, TargetsShareLargeDataUntilATestWritesToIt) {
  write(".gitignore", "data\n");
  commit("first");
  shell("mkdir data; for part in 1 2 3; do head -c 3M /dev/zero > data/$part; done");
  const Invocation shared = run_script("stat -c %i data/1", "host,host-64k");
  EXPECT_EQ(shared.log("test", "host"), shared.log("test", "host-64k"));

  const Invocation written =
      run_script("printf x >> data/1; test $(stat -c %s data/1) = 3145729", "host,host-64k");
  EXPECT_EQ(written.exit_code, 0) << written.output;
  EXPECT_EQ(fs::file_size(project / "data/1"), 3 << 20);
}

TEST_F(SourceCopy, TheRefusalOfTooMuchNamesTheSettingThatLeavesItOut) {
  write("archmatrix.toml", "test = 'true'");
  shell("mkdir -p data/traces; truncate -s 9G data/traces/one; touch kept.c lost.bin");
  expect_refusal({"run"}, "put exclude = [\"data\"] in archmatrix.toml");
  more_settings = "exclude = ['data/', '*.bin']";
  EXPECT_EQ(run_script("test -e kept.c -a ! -e data -a ! -e lost.bin").exit_code, 0);
}

TEST_F(SourceCopy, ALargeFileIsNeverHeldInMemory) {
  write("archmatrix.toml", "test = 'true'");
  shell("truncate -s 150M configure.bin; archmatrix run -t host; chmod u+w configure.bin");
  // The limit is on the harness's own memory, and the compilers are not needed again.
  EXPECT_THAT(shell("prlimit --data=120000000:-1 archmatrix run -j1 -t host"), HasSubstr("1 pass"));
}

}  // namespace
}  // namespace archmatrix
