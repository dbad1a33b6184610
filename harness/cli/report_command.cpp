#include "harness/cli/progress.h"
#include "harness/cli/request.h"
#include "harness/matrix/case_rows.h"
#include "harness/matrix/history.h"
#include "harness/matrix/report_folder.h"
#include "harness/run/shards.h"
#include "harness/support/error.h"

namespace archmatrix {
namespace {

// A matrix, a report's folder, or a folder of either.
std::vector<fs::path> matrix_files(const fs::path& path) {
  if (!fs::is_directory(path)) {
    return {path};
  }
  if (fs::exists(path / "matrix.json")) {
    return {path / "matrix.json"};
  }
  std::vector<fs::path> files = matrices_in(path);
  if (files.empty()) {
    throw Error("{} holds no matrix.json; if it is a shard's, that shard is missing",
                path.string());
  }
  return files;
}

Matrix matrix_to_report(const Options& options) {
  std::vector<StoredMatrix> stored;
  for (const fs::path& path : options.matrices) {
    for (const fs::path& file : matrix_files(path)) {
      stored.push_back({file, load_report(file)});
    }
  }
  if (stored.empty()) {
    const std::vector<fs::path> runs = runs_in_history(options.history);
    if (runs.empty()) {
      throw Error("report needs a matrix.json, its folder, or a --history that holds one");
    }
    stored.push_back({runs.front(), load_report(runs.front())});
  }
  return merge_shards(std::move(stored));
}

fs::path whole_run_in(const fs::path& path) {
  const std::vector<fs::path> files = matrix_files(path);
  if (files.size() != 1 || read_matrix(files.front()).is_shard()) {
    throw Error("--base needs one whole run, and {} is not; merge shards first", path.string());
  }
  return files.front();
}

}  // namespace

void compare_with_past(Matrix& matrix, const std::vector<fs::path>& runs,
                       const fs::path& repository) {
  compare_with_runs(matrix, runs, [&](const std::string& range) {
    constexpr size_t kMostCommits = 20;
    Strings commits = lines(ask_git(repository, {"log", "--no-show-signature", "--format=%h %s",
                                                 "--end-of-options", range, "--"})
                                .value_or(""));
    if (const size_t count = commits.size(); count > kMostCommits) {
      commits.resize(kMostCommits);
      commits.push_back(fmt::format("… and {} more", count - kMostCommits));
    }
    return commits;
  });
}

int report_command(const Options& options) {
  Matrix matrix = matrix_to_report(options);
  if (!options.base.empty()) {
    compare_with_past(matrix, {whole_run_in(options.base)}, ".");
  } else if (!options.history.empty()) {
    compare_with_past(matrix, runs_in_history(options.history, matrix.time), ".");
  }
  if (options.out.empty()) {
    add_case_rows(matrix);
    fmt::print("{}", render_terminal(matrix, "", style_of(STDOUT_FILENO)));
  } else {
    prepare_report_folder(options.out);
    show_report(matrix, options.out);
  }
  if (const std::string problem = emptiness(matrix); !problem.empty()) {
    std::fflush(stdout);
    fmt::print(stderr, "archmatrix: {}\n", problem);
  }
  const int code = exit_code(matrix);
  if (!options.history.empty() && !options.matrices.empty()) {
    add_to_history(std::move(matrix), options.history);
  }
  return code;
}

}  // namespace archmatrix
