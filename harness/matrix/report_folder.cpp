#include "harness/matrix/report_folder.h"

#include <fcntl.h>

#include <set>

#include "harness/matrix/case_rows.h"
#include "harness/matrix/renderers.h"
#include "harness/support/error.h"
#include "harness/support/pattern.h"
#include "harness/support/places.h"

namespace archmatrix {
namespace {

// From the first line that tells of a failure, or else the end of the log.
std::string excerpt_of(const std::string& log) {
  constexpr size_t kLines = 6;
  static const Pattern telling(
      "^(.*(: Failure$|FAILED:$|[Aa]ssertion.*fail)|FAIL(ED)?[: ]|not ok ).*(\n[^[].*){0,5}");
  const std::optional<Strings> match = telling.match(log);
  Strings shown = lines(match ? match->front() : last_lines(log, kLines));
  for (std::string& line : shown) {
    line = abridge(line, 300);
  }
  return join(shown, "\n");
}

// Whether the log is inside the folder, after following any symbolic links.
bool stays_in(const fs::path& folder, const fs::path& log) {
  std::error_code problem;
  const fs::path place = fs::weakly_canonical(folder / log, problem);
  return !problem && log.is_relative() && is_inside(place, folder);
}

// Nothing unless the folder's matrix.json is one.
std::optional<std::set<std::string>> logs_of_last_report(const fs::path& folder) {
  std::set<std::string> logs;
  try {
    Matrix last = read_matrix(folder / "matrix.json");
    for_each_result(last, [&](const auto&, const auto&, const Result& result) {
      if (is_inside(fs::path(result.log).lexically_normal(), "logs") &&
          stays_in(folder, result.log)) {
        logs.insert(result.log);
      }
    });
  } catch (const Error&) {
    return std::nullopt;
  }
  return logs;
}

// A file is recognised as one of our reports by how it begins.
struct Form {
  const char* name;
  const char* opening;
  std::string (*render)(const Matrix&, const fs::path& folder);
};

const Form kForms[] = {
    {"index.html", "require-trusted-types-for 'script'\">.*\n.*\n.*\n<title>Compatibility matrix<",
     render_html},
    {"junit.xml", "^<testsuites name=\"archmatrix\">",
     [](const Matrix& matrix, const fs::path&) { return render_junit(matrix); }},
    {"summary.md",
     "^# (Compatibility|Exchange) matrix\r?\n\r?\n([0-9]+ [a-z-]+(, )?)*( at .*)?\\.\r?$",
     [](const Matrix& matrix, const fs::path&) { return render_markdown(matrix); }},
    {"matrix.json", "^\\{\"(benchmarks\":\\[\\{\"counters|commit\":\"[0-9a-f]*\",\"format)\":",
     [](const Matrix& matrix, const fs::path&) { return render_json(matrix); }}};

bool is_ours(const fs::path& folder, const Form& form) {
  const fs::path file = folder / form.name;
  std::string opening;
  if (fs::is_regular_file(fs::symlink_status(file))) {
    read_some(Descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC)).get(), opening);
  }
  // A matrix may have been through a formatter.
  return Pattern(form.opening).found_in(opening.substr(0, 1000)) ||
         (file.extension() == ".json" && !opening.empty() && logs_of_last_report(folder));
}

}  // namespace

void prepare_folder(const fs::path& folder) {
  std::error_code problem;
  fs::create_directories(folder, problem);
  if (problem || access(folder.c_str(), W_OK) != 0) {
    throw Error("cannot write reports to {}: {}", folder.string(),
                problem ? problem.message() : "Permission denied");
  }
}

void prepare_report_folder(const fs::path& folder) {
  prepare_folder(folder);
  // The cache's report folders are ours, so a file that is not recognised there is only damaged.
  if (is_inside(fs::canonical(folder), chosen_cache_folder() / "reports") &&
      fs::exists(folder.native() + ".lock")) {
    return;
  }
  for (const Form& form : kForms) {
    if (fs::exists(fs::symlink_status(folder / form.name)) && !is_ours(folder, form)) {
      throw Error(
          "the report would replace {}, which archmatrix did not write; choose another --out",
          (folder / form.name).string());
    }
  }
}

std::vector<fs::path> report_files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const Form& form : kForms) {
    if (is_ours(folder, form)) {
      files.push_back(folder / form.name);
    }
  }
  for (const std::string& log : logs_of_last_report(folder).value_or(std::set<std::string>())) {
    files.push_back(folder / log);
  }
  return files;
}

std::vector<fs::path> matrices_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::path& entry : entries_of(folder)) {
    const fs::path file = fs::is_directory(entry) ? entry / "matrix.json" : entry;
    if (lower_case(file.extension()) == ".json" && fs::exists(file)) {
      files.push_back(file);
    }
  }
  return files;
}

Matrix load_report(const fs::path& file) {
  Matrix matrix = read_matrix(file);
  const fs::path folder = fs::canonical(file).parent_path();
  for_each_result(matrix, [&](const std::string& test, const std::string& target, Result& result) {
    if (result.log.empty()) {
      return;
    }
    // Otherwise someone else's matrix could have any file of this machine copied into a report.
    if (!stays_in(folder, result.log)) {
      throw Error("in {}, the log of '{}' on {} is outside the report's folder: {}", file.string(),
                  test, target, result.log);
    }
    result.log = fs::is_regular_file(folder / result.log) ? folder / result.log : fs::path();
  });
  return matrix;
}

void store_report(Matrix& matrix, const fs::path& folder) {
  prepare_report_folder(folder);
  std::set<std::string> outdated =
      logs_of_last_report(fs::canonical(folder)).value_or(std::set<std::string>());
  std::map<std::string, std::string> stored;
  for_each_result(matrix, [&](const std::string& test, const std::string& target, Result& result) {
    if (result.log.empty()) {
      return;
    }
    const std::string log = read_file_or_empty(result.log);
    if (fails_run(result.status) && result.status != Status::kBuildError &&
        result.excerpt.empty()) {
      result.excerpt = excerpt_of(log);
    }
    // Named for its content, a log never overwrites one that the last report points to.
    const auto [place, is_new] = stored.try_emplace(
        result.log, fmt::format("logs/{}/{}.{}.log", file_name_for(target), file_name_for(test),
                                digest({log}).substr(0, 8)));
    if (is_new) {
      update_file(folder / place->second, log);
      outdated.erase(place->second);
    }
    result.log = place->second;
  });
  add_case_rows(matrix);
  const auto draft_of = [&](const Form& form) {
    return folder / fmt::format(".{}.archmatrix-draft", form.name);
  };
  for (const Form& form : kForms) {
    write_file(draft_of(form), form.render(matrix, folder));
  }
  for (const Form& form : kForms) {
    fs::rename(draft_of(form), folder / form.name);
  }
  for (const std::string& log : outdated) {
    fs::remove(folder / log);
  }
}

}  // namespace archmatrix
