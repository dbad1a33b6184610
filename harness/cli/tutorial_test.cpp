#include "harness/support/pattern.h"
#include "harness/support/places.h"
#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

using Tutorial = Sandbox;

// "…" stands for anything, and a run of spaces for any other.
bool shows(const std::string& output, const std::string& line) {
  const std::string shown = join(words(output, " "), " ");
  const Strings printed = lines(shown);
  return std::any_of(printed.begin(), printed.end(), [&](const std::string& candidate) {
    size_t place = 0;
    for (const std::string& part : fields(replace_all(join(words(line), " "), "…", "\n"), "\n")) {
      place = candidate.find(trim(part), place);
    }
    return place != std::string::npos;
  });
}

// The page's `sh` blocks are one script, and a `text` block is what the one before it prints.
TEST_F(Tutorial, RunsAsWritten) {
  const Strings parts =
      fields(replace_all(read_file(repository() / "docs/tutorial.md"), "\n```", "\1"), "\1");
  std::string script;
  std::vector<Strings> promised;
  for (size_t index = 1; index < parts.size(); index += 2) {
    const size_t start = parts[index].find('\n');
    if (parts[index].starts_with("sh\n")) {
      script += parts[index].substr(start) + "\nprintf '\\1'\n";
      promised.emplace_back();
    } else if (parts[index].starts_with("text\n")) {
      append(promised.back(), lines(parts[index].substr(start)));
    }
  }
  ASSERT_GT(promised.size(), 5);
  fs::create_directory_symlink(program().parent_path(), project / "build");
  environment["XDG_DATA_HOME"] = bundle_folders().front().parent_path().parent_path();
  environment["HOME"] = scratch.path() / "my home";
  fs::create_directory(environment["HOME"]);
  const Strings outputs =
      fields(archmatrix::run({{"sh", "-c", script}, project, environment}).output, "\1");
  for (size_t block = 0; block < promised.size(); ++block) {
    for (const std::string& line : promised[block]) {
      EXPECT_TRUE(shows(outputs.at(block), line)) << line << "\nis not in:\n" << outputs[block];
    }
  }
}

}  // namespace
}  // namespace archmatrix
