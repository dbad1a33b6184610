// The data of the HTML report, in the compact form that reports/html/report.js describes.
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "harness/matrix/renderers.h"
#include "reports/html/page.h"
#include "reports/overview.h"

namespace archmatrix {
namespace {

using nlohmann::json;

// With these, the page's size follows the number of cells, whatever the tests print.
constexpr size_t kLongestText = size_t{32} << 10;
constexpr size_t kLogBudget = size_t{4} << 20;
constexpr size_t kTextBudget = size_t{12} << 20;
constexpr size_t kMostProblems = 500;

void make_printable(json& value) {
  if (value.is_string()) {
    value = printable(value.get_ref<const std::string&>());
  } else if (value.is_object()) {
    json renamed = json::object();
    for (auto& [key, member] : value.items()) {
      make_printable(member);
      renamed[printable(key)] = std::move(member);
    }
    value = std::move(renamed);
  } else if (value.is_array()) {
    std::for_each(value.begin(), value.end(), make_printable);
  }
}

// Stores each distinct text once.
class Texts {
 public:
  size_t index_of(const std::string& text) {
    const auto [place, is_new] = indices_.try_emplace(text, all_.size());
    if (is_new) {
      all_.push_back(text);
      bytes_ += text.size();
    }
    return place->second;
  }
  const Strings& all() const { return all_; }
  size_t bytes() const { return bytes_; }

 private:
  Strings all_;
  std::unordered_map<std::string, size_t> indices_;
  size_t bytes_ = 0;
};

class TestWriter {
 public:
  TestWriter(const Matrix& matrix, fs::path folder) : matrix_(matrix), folder_(std::move(folder)) {}

  // So that every problem has a log before any has two.
  void embed_log(const Result& result) {
    if (!result.log.empty() && logs_.size() < kMostLogs && log_bytes_ < kLogBudget &&
        !logs_.contains(result.log)) {
      const std::string log =
          printable(abridge(read_file_or_empty(folder_ / result.log), kLongestText));
      log_bytes_ += log.size();
      logs_[result.log] = texts_.index_of(log);
    }
  }

  json write(const TestRow& test) {
    std::string statuses;
    std::string changes;
    json cells = json::array();
    for (const TargetColumn& target : matrix_.targets) {
      const Result& result = test.results.at(target.name);
      statuses += static_cast<char>('a' + severity(result.status));
      changes += static_cast<char>('a' + changes_.index_of(result.change));
      cells.push_back(cell(result, target.name));
    }
    json row = {{"name", test.name}, {"suite", test.suite()}, {"labels", test.labels}};
    make_printable(row);
    row.update({{"statuses", statuses}, {"changes", changes}});
    if (!test.parent.empty()) {
      row["isCase"] = true;
    }
    row["cells"] = std::move(cells);
    return row;
  }

  json tables() const { return {{"texts", texts_.all()}, {"changes", changes_.all()}}; }

 private:
  static constexpr size_t kMostLogs = 5000;

  json cell(const Result& result, const std::string& target) {
    // A log's name ends in a digest of its content; the rest is the same along a row.
    constexpr size_t kOwnEnd = std::string_view("01234567.log").size();
    const std::string& log = result.log;
    const size_t shared = log.size() - std::min(log.size(), kOwnEnd);
    json cell = {std::round(result.seconds * 1000), printable(log.substr(shared))};
    const auto add = [&](const std::string& label, const std::string& text) {
      cell.push_back(texts_.index_of(printable(label)));
      cell.push_back(texts_.index_of(replace_all(printable(text), target, "\x01")));
    };
    const bool has_room = texts_.bytes() < kTextBudget;
    for (const auto& [label, text] : lines_of(result, "")) {
      if (label == "log") {
        add(label, log.substr(0, shared));
        if (std::error_code absent; fs::file_size(folder_ / log, absent) == 0) {
          add("output", "none: the log is empty");
        }
      } else if (label == "rerun" || label == "debug") {
        add(label, text);
      } else if (has_room) {
        add(label, abridge(text, kLongestText));
      } else if (label == "cause" || label == "result") {
        add(label, abridge(text, 120));
      }
    }
    if (result.cached) {
      add("reused", "from an earlier run with the same inputs");
    }
    if (fails_run(result.status)) {
      embed_log(result);
      if (!has_room) {
        add("more", "in matrix.json: this page holds no more");
      }
    }
    if (const auto embedded = logs_.find(log); embedded != logs_.end()) {
      cell.push_back(texts_.index_of(""));
      cell.push_back(embedded->second);
    }
    return cell;
  }

  const Matrix& matrix_;
  fs::path folder_;
  Texts texts_;
  Texts changes_;
  std::map<std::string, size_t> logs_;
  size_t log_bytes_ = 0;
};

json summary(const Matrix& matrix, const Overview& overview) {
  json data = {{"head", json::parse(render_json_head(matrix))},
               {"warnings", warnings_about(matrix)},
               {"notes", overview.notes},
               {"causes", json::array()},
               {"excuses", overview.excuses},
               {"changeSummary", overview.changes},
               {"problems", json::array()}};
  data["head"].erase("merge");
  if (const std::string problem = emptiness(matrix); !problem.empty()) {
    data["warnings"].push_back("This run proves nothing: " + problem);
  }
  if (!matrix.caveat.empty()) {
    data["warnings"].push_back(matrix.caveat);
  }
  for (const StatusInfo& status : kStatuses) {
    data["statuses"].push_back({{"name", status.name},
                                {"verb", status.verb},
                                {"fails", fails_run(status.status)},
                                {"meaning", status.meaning}});
  }
  for (const CauseGroup& group : by_cause(overview.problems)) {
    if (data["causes"].size() < kMostProblems) {
      data["causes"].push_back({{"headline", group.headline()},
                                {"cause", group.lines().front().text},
                                {"test", group.first.tests.front()},
                                {"target", group.first.targets.front()}});
    }
  }
  for (const Finding& problem : overview.problems) {
    if (data["problems"].size() == kMostProblems) {
      break;
    }
    const Result& example = *problem.example;
    data["problems"].push_back(
        {{"headline", problem.headline()},
         {"cause", example.cause ? example.cause->sentence() : example.reason},
         {"test", problem.tests.front()},
         {"target", problem.targets.front()}});
  }
  make_printable(data);
  return data;
}

// With no `<` in it, nothing in the data can end the element that holds it.
std::string script_text(const json& value) {
  return replace_all(value.dump(), "<", "\\u003c");
}

}  // namespace

std::string render_html(const Matrix& matrix, const fs::path& report_folder) {
  Overview overview = overview_of(matrix, SIZE_MAX);
  const size_t problem_count = overview.problems.size();
  json rest = summary(matrix, overview);
  overview.problems.resize(std::min(problem_count, kMostProblems));
  TestWriter writer(matrix, report_folder);
  for (const Finding& problem : overview.problems) {
    writer.embed_log(*problem.example);
  }
  std::string page = std::string(kPageBeforeData) + "{\"tests\":[";
  for (const TestRow& test : matrix.tests) {
    page += (&test == matrix.tests.data() ? "\n" : ",\n") + script_text(writer.write(test));
  }
  rest["problemCount"] = problem_count;
  rest.update(writer.tables());
  page += "],\n" + script_text(rest).substr(1) + kPageAfterData;
  return page;
}

}  // namespace archmatrix
