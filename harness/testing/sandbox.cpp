#include "harness/testing/sandbox.h"

#include "harness/matrix/case_rows.h"
#include "harness/support/error.h"

namespace archmatrix {

const Result& Invocation::cell(const std::string& test, const std::string& target) const {
  for (const TestRow& row : matrix.tests) {
    if (row.name == test && row.results.contains(target)) {
      return row.results.at(target);
    }
  }
  throw Error("no cell for {} on {} after:\n{}", test, target, output);
}

std::string Invocation::status(const std::string& test, const std::string& target) const {
  return std::string(info(cell(test, target).status).name);
}

Cells Invocation::column(const std::string& target) const {
  Cells cells;
  for (const TestRow& row : matrix.tests) {
    cells[row.name] = status(row.name, target);
  }
  return cells;
}

Strings Invocation::red_targets(const std::string& test) const {
  Strings red;
  for (const TargetColumn& target : matrix.targets) {
    if (fails_run(cell(test, target.name).status)) {
      red.push_back(target.name);
    }
  }
  return red;
}

std::string Invocation::log(const std::string& test, const std::string& target) const {
  return read_file(reports / cell(test, target).log);
}

// Every test works in a path with a space and a letter beyond ASCII.
Sandbox::Sandbox() : project(scratch.path() / "my prøject") {
  fs::create_directory(project);
  // Toolchains are slow to prepare, so the tests share one cache.
  environment["ARCHMATRIX_CACHE"] = program().parent_path() / "test-cache";
  environment["PATH"] = program().parent_path().string() + ":" + environment["PATH"];
  environment.erase("ARCHMATRIX_HOME");
  for (const std::string role : {"AUTHOR", "COMMITTER"}) {
    environment["GIT_" + role + "_NAME"] = "test";
    environment["GIT_" + role + "_EMAIL"] = "test@example.invalid";
  }
}

fs::path Sandbox::repository() {
  return ARCHMATRIX_REPOSITORY;
}

fs::path Sandbox::program() {
  return ARCHMATRIX_PROGRAM;
}

std::string Sandbox::planted(const std::string& bug) {
  return repository() / "fixtures/planted" / (bug + ".c");
}

void Sandbox::write_tests(const std::string& commands) const {
  write("CMakeLists.txt",
        fmt::format(
            "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nenable_testing()\nset(S {})\n{}",
            scratch.path().string(), commands));
}

void Sandbox::use_sample(const std::string& name) const {
  fs::copy(repository() / "fixtures/samples" / name, project, fs::copy_options::recursive);
}

void Sandbox::write(const fs::path& file, std::string_view content) const {
  write_file(project / file, content);
}

void Sandbox::edit(const fs::path& file, const std::string& from, const std::string& to) const {
  const std::string text = read_file(project / file);
  ASSERT_THAT(text, HasSubstr(from));
  write(file, replace_all(text, from, to));
}

std::string Sandbox::shell(const std::string& script) const {
  return run_checked({{"sh", "-ec", script}, project, environment}, "run " + script);
}

void Sandbox::commit(const std::string& subject) const {
  shell("git init -q && git add -A && git commit -q --allow-empty -m " + shell_quote(subject));
}

Command Sandbox::command(const Strings& arguments) const {
  Command call{{program()}, project, environment};
  append(call.arguments, arguments);
  return call;
}

Invocation Sandbox::archmatrix(const Strings& arguments) const {
  const ProcessResult ran = archmatrix::run(command(arguments));
  return {ran.exit_code(), ran.output, {}, {}};
}

void Sandbox::expect_refusal(const Strings& arguments, const std::string& cause) const {
  const Invocation result = archmatrix(arguments);
  EXPECT_EQ(result.exit_code, 2) << result.output;
  EXPECT_THAT(result.output, HasSubstr(cause));
}

Invocation Sandbox::with_report(const std::string& subcommand, const Strings& arguments) const {
  const fs::path reports = scratch.path() / "reports";
  remove_tree(reports);
  Strings all{subcommand, "--out", reports};
  append(all, arguments);
  Invocation invocation = archmatrix(all);
  invocation.reports = reports;
  if (!fs::exists(reports / "matrix.json")) {
    throw Error("`archmatrix {}` wrote no report:\n{}", shell_line(all), invocation.output);
  }
  invocation.matrix = read_matrix(reports / "matrix.json");
  add_case_rows(invocation.matrix);
  return invocation;
}

}  // namespace archmatrix
