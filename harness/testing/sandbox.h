// For tests that use archmatrix as a user does: a project in a temporary folder, and the real
// program run on it.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "harness/matrix/renderers.h"
#include "harness/support/process.h"

namespace archmatrix {

using Cells = std::map<std::string, std::string>;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

struct Invocation {
  int exit_code = -1;
  std::string output;
  Matrix matrix;
  fs::path reports;

  const Result& cell(const std::string& test, const std::string& target) const;
  std::string status(const std::string& test, const std::string& target) const;
  // Each test's status on one target.
  Cells column(const std::string& target) const;
  Strings red_targets(const std::string& test) const;
  std::string log(const std::string& test, const std::string& target) const;
};

class Sandbox : public testing::Test {
 protected:
  Sandbox();

  static fs::path repository();
  static fs::path program();
  static std::string planted(const std::string& bug);

  // Fills the project's folder from fixtures/samples.
  void use_sample(const std::string& name) const;
  void write(const fs::path& file, std::string_view content) const;
  // A CMake project of these commands, in which ${S} is the scratch folder.
  void write_tests(const std::string& commands) const;
  void edit(const fs::path& file, const std::string& from, const std::string& to) const;
  // Runs a shell script in the project's folder, and requires it to succeed.
  std::string shell(const std::string& script) const;
  void commit(const std::string& subject) const;

  Command command(const Strings& arguments) const;
  Invocation archmatrix(const Strings& arguments) const;
  // A subcommand that takes --out, with its matrix read back. Throws if it wrote none.
  Invocation with_report(const std::string& subcommand, const Strings& arguments) const;
  Invocation run(const Strings& arguments) const { return with_report("run", arguments); }
  // Requires exit status 2, and the cause in the message.
  void expect_refusal(const Strings& arguments, const std::string& cause) const;

  TemporaryFolder scratch;
  fs::path project;
  Environment environment = current_environment();
};

}  // namespace archmatrix
