#include "harness/exchange/exchange.h"

#include <fmt/core.h>

#include "harness/exchange/separation.h"
#include "harness/exchange/written_files.h"
#include "harness/run/assemble.h"
#include "harness/run/evaluate.h"

namespace archmatrix {
namespace {

// Scrambled data may send a reader into a loop, which counts as rejecting it.
constexpr Seconds kLeastControlTime{5};
constexpr double kControlPatience = 10;

struct Writer {
  std::string target;
  WrittenFiles files;
  Result result = {};

  std::string row() const { return "file from " + target; }
  bool has_written() const { return result.status == Status::kPass; }
};

// Turns a pass into that status unless the condition holds.
void require(bool holds, Status otherwise, const std::string& reason, Result& result) {
  if (result.status == Status::kPass && !holds) {
    result.status = otherwise;
    result.reason = reason;
  }
}

// Each target is built, and locked, only while it writes or reads. A run that held every tree at
// once could deadlock with another.
class Exchange {
 public:
  Exchange(Session& session, const Project& project, const std::vector<Target>& targets,
           const ExchangeOptions& options, Observer& observer)
      : session_(session),
        project_(project),
        targets_(targets),
        options_(options),
        observer_(observer),
        columns_(targets.size()) {
    for (const Target& target : targets) {
      writers_.push_back({target.name, WrittenFiles(session.scratch().new_path(), target.name)});
    }
  }

  Matrix run() {
    in_parallel(targets_.size(), [this](size_t index) { write_on(index); });
    in_parallel(targets_.size(), [this](size_t index) { read_on(index); });
    explain_failed_reads(pairings());
    Matrix matrix = assemble_matrix(project_, columns_);
    matrix.kind = kExchangeKind;
    for (size_t row = 0; row < writers_.size(); ++row) {
      for (auto& [reader, result] : matrix.tests[row].results) {
        result.reproduce = fails_run(result.status) ? reproduce(writers_[row].target, reader) : "";
      }
    }
    return matrix;
  }

 private:
  Result run_script(const BuiltProject& built, const WrittenFiles& files, const std::string& role,
                    const std::string& script) {
    auto [result, output, reached_target] = files.run(session_, built, script, options_.timeout);
    if (result.status != Status::kPass) {
      result.reason = fmt::format("the {} command: {}", role, result.reason);
    }
    require(reached_target, Status::kError,
            fmt::format("the {} command ran none of the target's programs", role), result);
    return result;
  }

  void write_on(size_t index) {
    Writer& writer = writers_[index];
    const auto write = [&](const BuiltProject& built) {
      observer_.enters(writer.target, "writing");
      writer.result = run_script(built, writer.files, "write", options_.write);
      require(!writer.files.is_empty(), Status::kFail,
              "the write command wrote nothing to {file}, {dir} or its working folder",
              writer.result);
      observer_.has_run(writer.target, "write", writer.result.status);
      return std::vector<JudgedTest>{};
    };
    columns_[index] = evaluate_work(session_, project_, targets_[index], observer_, write);
    writer.result = columns_[index].obstacle.value_or(writer.result);
  }

  // A read command that takes anything would pass between all targets.
  bool rejects_scrambled(const BuiltProject& built, const Writer& writer, Seconds usual_time) {
    const TemporaryFolder folder;
    const WrittenFiles copy = writer.files.copy_to(folder.path());
    copy.scramble();
    const Seconds limit = kLeastControlTime + kControlPatience * usual_time;
    return copy.run(session_, built, options_.read, limit).result.status != Status::kPass;
  }

  void read_all(const BuiltProject& built, const std::string& reader, std::vector<Result>& reads) {
    observer_.enters(reader, "reading");
    std::optional<bool> can_fail;
    for (size_t row = 0; row < writers_.size(); ++row) {
      const Writer& writer = writers_[row];
      if (!writer.has_written()) {
        continue;
      }
      const TemporaryFolder folder;
      Result read = run_script(built, writer.files.copy_to(folder.path()), "read", options_.read);
      if (read.status == Status::kPass && !can_fail) {
        can_fail = rejects_scrambled(built, writer, Seconds(read.seconds));
      }
      require(can_fail.value_or(false), Status::kError,
              "the read command also succeeds on scrambled files; have it fail unless it reads "
              "the values that were written",
              read);
      observer_.has_run(reader, writer.row(), read.status);
      reads[row] = read;
    }
  }

  // A failed write is reported once, in the writer's own column.
  static Result unread(const Writer& writer, const TargetResults& column) {
    if (!writer.has_written() &&
        (writer.target == column.target.name || writer.result.status == Status::kSkip)) {
      return writer.result;
    }
    return column.obstacle.value_or(Result{.reason = "its writer gave nothing to read"});
  }

  void read_on(size_t index) {
    TargetResults& column = columns_[index];
    std::vector<Result> reads(writers_.size());
    const auto read = [&](const BuiltProject& built) {
      read_all(built, column.target.name, reads);
      return std::vector<JudgedTest>{};
    };
    if (!column.obstacle) {
      column = evaluate_work(session_, project_, targets_[index], observer_, read);
    }
    for (size_t row = 0; row < writers_.size(); ++row) {
      const Writer& writer = writers_[row];
      column.tests.push_back(
          {.name = writer.row(),
           .labels = {writer.target},
           .result = reads[row].status == Status::kNotRun ? unread(writer, column) : reads[row]});
    }
  }

  std::vector<Pairing> pairings() {
    std::vector<Pairing> pairs;
    for (TargetResults& column : columns_) {
      for (size_t row = 0; row < writers_.size(); ++row) {
        Result& read = column.tests[row].result;
        const bool is_verdict = read.status == Status::kPass ||
                                (is_failure(read.status) && read.status != Status::kBuildError);
        if (writers_[row].has_written() && is_verdict) {
          pairs.push_back({columns_[row].facts, column.facts, read});
        }
      }
    }
    return pairs;
  }

  std::string reproduce(const std::string& writer, const std::string& reader) const {
    return command_line(project_.choice, "exchange", project_arguments(project_, ""),
                        {"-t", writer == reader ? writer : writer + "," + reader, "--write",
                         options_.write, "--read", options_.read});
  }

  Session& session_;
  const Project& project_;
  const std::vector<Target>& targets_;
  const ExchangeOptions& options_;
  Observer& observer_;
  std::vector<Writer> writers_;
  std::vector<TargetResults> columns_;
};

}  // namespace

Matrix exchange_files(Session& session, const Project& project, const std::vector<Target>& targets,
                      const ExchangeOptions& options, Observer& observer) {
  return Exchange(session, project, targets, options, observer).run();
}

}  // namespace archmatrix
