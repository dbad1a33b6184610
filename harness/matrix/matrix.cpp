#include "harness/matrix/matrix.h"

#include <fmt/chrono.h>

namespace archmatrix {
namespace {

template <typename Predicate>
bool any_cell(const Matrix& matrix, Predicate holds) {
  return std::any_of(matrix.tests.begin(), matrix.tests.end(), [&](const TestRow& row) {
    return row.parent.empty() &&
           std::any_of(row.results.begin(), row.results.end(),
                       [&](const auto& cell) { return holds(cell.first, cell.second); });
  });
}

std::string time_text(std::chrono::system_clock::time_point time) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(time);
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(std::chrono::system_clock::to_time_t(whole)),
                     (time - whole) / std::chrono::milliseconds(1));
}

}  // namespace

std::string time_now() {
  return time_text(std::chrono::system_clock::now());
}

std::string time_of(const fs::path& file) {
  return time_text(std::chrono::file_clock::to_sys(fs::last_write_time(file)));
}

std::chrono::sys_seconds parse_time(const std::string& time) {
  std::tm parts{};
  strptime(time.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  return std::chrono::sys_seconds(std::chrono::seconds(timegm(&parts)));
}

void for_each_result(
    Matrix& matrix,
    const std::function<void(const std::string& test, const std::string& target, Result&)>& visit) {
  for (TestRow& test : matrix.tests) {
    for (auto& [target, result] : test.results) {
      visit(test.name, target, result);
    }
  }
  if (!matrix.merge) {
    return;
  }
  for (auto& [target, column] : matrix.merge->columns) {
    for (auto& [program, result] : column.broken_programs) {
      visit(program, target, result);
    }
    if (column.obstacle) {
      visit(kBuildRow, target, *column.obstacle);
    }
  }
}

std::string Tally::mark() const {
  const auto count_of = [&](Status status) {
    return counts.contains(status) ? counts.at(status) : 0;
  };
  size_t red = 0;
  for (const auto& [status, count] : counts) {
    red += fails_run(status) ? count : 0;
  }
  if (worst() == Status::kError) {
    return "error";
  }
  if (counts.size() <= 1 && worst() <= Status::kNotRun) {
    const std::map<Status, std::string> marks{{Status::kSkip, "–"},
                                              {Status::kPass, "✓"},
                                              {Status::kExpectedFailure, "xfail"},
                                              {Status::kNotRun, "not run"}};
    return marks.at(worst());
  }
  if (count_of(Status::kSkip) + count_of(Status::kExpectedFailure) == 0) {
    return fmt::format("{} ✗", red);
  }
  Strings parts;
  for (const auto& [count, symbol] : {std::pair(red, "✗"),
                                      {count_of(Status::kPass), "✓"},
                                      {count_of(Status::kExpectedFailure), "○"},
                                      {count_of(Status::kSkip), "–"}}) {
    if (count > 0) {
      parts.push_back(fmt::format("{}{}", count, symbol));
    }
  }
  return join(parts, " ");
}

std::string Tally::words() const {
  Strings parts;
  for (const auto& [status, count] : counts) {
    const auto place = status == Status::kPass ? parts.begin() : parts.end();
    parts.insert(place, fmt::format("{} {}", count, info(status).name));
  }
  return join(parts, ", ");
}

std::string TestRow::suite() const {
  if (!parent.empty()) {
    return TestRow{parent, labels}.suite() + kCasesSuffix;
  }
  if (!labels.empty()) {
    return labels.front();
  }
  std::string prefix = name.substr(0, name.find('.', 1));
  // GoogleTest numbers the instances of a typed suite, and prefixes a parameterised one.
  const Strings parts = words(prefix, "/");
  if (prefix == name || parts.size() < 2) {
    return prefix;
  }
  return std::isdigit(static_cast<unsigned char>(parts[1][0])) != 0 ? parts[0] : parts[1];
}

std::optional<Cause> TestRow::cause() const {
  std::map<std::string, size_t> cells;
  for (const auto& [target, result] : results) {
    cells[result.cause ? result.cause->kind : ""] += 1;
  }
  const auto rank = [&](const Cause& cause) {
    return std::tuple(cause.kind != "unknown", cells[cause.kind], cause.confidence == "confirmed");
  };
  std::optional<Cause> best;
  for (const auto& [target, result] : results) {
    if (result.cause && (!best || rank(*result.cause) > rank(*best))) {
      best = result.cause;
    }
  }
  return best;
}

std::string Cause::sentence() const {
  const std::string prefix = confidence.empty() ? "" : confidence + ": ";
  return replace_all(kind, "-", " ") + " (" + prefix + evidence + ")";
}

std::string emptiness(const Matrix& matrix) {
  if (matrix.is_shard()) {
    return "";
  }
  if (!any_cell(matrix, [](const std::string&, const Result& cell) {
        return cell.status != Status::kSkip;
      })) {
    return "no test ran: every cell is a skip";
  }
  Strings untried;
  for (const TargetColumn& target : matrix.targets) {
    const auto has_cell = [&](bool is_host_only) {
      return any_cell(matrix, [&](const std::string& name, const Result& cell) {
        return name == target.name && cell.status != Status::kSkip &&
               cell.is_host_only == is_host_only;
      });
    };
    if (has_cell(true) && !has_cell(false)) {
      untried.push_back(target.name);
    }
  }
  if (!untried.empty()) {
    return fmt::format("no test ran any code that was built for {}, only the host's programs",
                       join(untried, ", "));
  }
  bool has_big_endian = false;
  for (const TargetColumn& target : matrix.targets) {
    if (contains(target.labels, "bigendian")) {
      if (!target.lacks_packages) {
        return "";
      }
      has_big_endian = true;
    }
  }
  return has_big_endian
             ? "no big-endian target ran, for want of packages; add s390x, which has them"
             : "";
}

int exit_code(const Matrix& matrix) {
  int code = emptiness(matrix).empty() ? 0 : 2;
  for (const TestRow& row : matrix.tests) {
    for (const auto& [target, result] : row.results) {
      code = std::max(code, info(result.status).exit_code);
    }
  }
  return std::max(code, matrix.partial ? 1 : 0);
}

}  // namespace archmatrix
