// Meson projects. `meson test` chooses the tests and runs each, so should_fail, TAP and test setups
// mean what Meson says they mean. toolchains/meson/sitecustomize.py is the other side.
#include <nlohmann/json.hpp>
#include <sstream>

#include "harness/build_systems/ninja_build.h"
#include "harness/support/error.h"
#include "harness/toolchain/build_glue.h"

namespace archmatrix {
namespace {

using nlohmann::json;

constexpr const char* kMesonTestVariable = "ARCHMATRIX_MESON_TEST";

bool uses_meson(const Project& project) {
  return fs::exists(project.folder / "meson.build");
}

std::optional<BuildFailure> configure_with_meson(const Workspace& workspace) {
  if (!find_program("meson")) {
    throw Error("this project needs meson; run `archmatrix setup`");
  }
  Strings setup{"meson", "setup", workspace.build, workspace.source};
  append(setup, workspace.project.build_arguments());
  return failure_of(workspace.step(workspace.command(setup, workspace.source),
                                   workspace.division_of_generator()));
}

// The end of a test's output explains its failure or its skip, so Meson's totals must not follow
// it.
void drop_mesons_summary(std::string& output, bool is_skip) {
  output.resize(std::min(output.rfind("\n\n\n"), output.size()));
  // The test's own output lies between two rules.
  const size_t first_rule = output.find("\n―");
  if (const size_t last_rule = output.rfind("\n―"); is_skip && first_rule < last_rule) {
    const size_t start = output.find('\n', first_rule + 1);
    output = trim(output.substr(start, last_rule - start));
  }
}

// Meson shows its own digest of a TAP stream, and keeps the stream in the test's record.
std::string stream_in(const std::string& record) {
  constexpr std::string_view kKey = R"("stdout": )";
  std::string stream;
  if (const size_t key = record.find(kKey); key != record.npos) {
    json value;
    std::istringstream(record.substr(key + kKey.size())) >> value;
    value.get_to(stream);
  }
  return stream;
}

// Meson adds the name of the test setup to the log's.
Verdict verdict_in_meson_log(const fs::path& base, bool is_tap, ProcessResult& ran) {
  Strings records;
  for (const fs::path& log : entries_of(base.parent_path())) {
    if (log.native().starts_with(base.native())) {
      append(records, log.extension() == ".json" ? lines(read_file(log)) : Strings{});
      fs::remove(log);
    }
  }
  // Not parsed: it holds the test's output, which Python may spell as no other parser accepts.
  const bool is_skip = ran.succeeded() && mentions(join(records, ""), R"("result": "SKIP")");
  if (!records.empty()) {
    drop_mesons_summary(ran.output, is_skip);
  }
  if (is_tap && !records.empty()) {
    // Meson echoes the command, whose arguments may look like a stream too.
    const size_t command = ran.output.find("\n>>> ");
    if (const size_t digest = ran.output.find("\n▶", command); digest != std::string::npos) {
      ran.output.erase(command, digest - command);
    }
    ran.output += "\n" + stream_in(records.front());
  }
  if (!ran.succeeded()) {
    return Verdict::kFailed;
  }
  if (records.size() != 1) {
    throw Error("meson test ran {} tests in place of one: {}", records.size(),
                last_lines(ran.output, 1));
  }
  return is_skip ? Verdict::kSkipped : Verdict::kPassed;
}

TestCase parse_meson_test(const json& listed, const Workspace& workspace) {
  TestCase test{
      .name = listed.at("name"), .command = listed.at("command"), .folder = workspace.build};
  for (const std::string& suite : listed.at("suites").get<Strings>()) {
    if (const size_t colon = suite.find(':'); colon != std::string::npos) {
      test.labels.push_back(suite.substr(colon + 1));
    }
  }
  if (const double seconds = listed.at("timeout"); seconds > 0) {
    test.timeout = Seconds(seconds);
  }
  test.runs_alone = !listed.at("is_parallel").get<bool>();
  return test;
}

void run_through_meson(size_t index, bool is_tap, const Workspace& workspace, TestCase& test) {
  const std::string log = fmt::format("test-{}-log", index);
  test.command = {"env",
                  fmt::format("{}={}", kMesonTestVariable, index),
                  "meson",
                  "test",
                  "--no-rebuild",
                  "--verbose",
                  "--timeout-multiplier=0",
                  "--logbase=" + log};
  test.read_verdict =
      std::bind_front(verdict_in_meson_log, workspace.build / "meson-logs" / log, is_tap);
}

Build build_with_meson(const Workspace& workspace) {
  Build built;
  NinjaBuild ninja(workspace);
  // Ninja may call Meson again, and not by way of the search path.
  if (!ninja.make({"all", "meson-test-prereq"}, built,
                  meson_variables(workspace.toolchain, workspace.environment()))) {
    return built;
  }
  Command list = workspace.command({"meson", "test", "--no-rebuild", "--list"}, workspace.build);
  list.environment[kMesonTestVariable] = "list";
  const ProcessResult ran = workspace.step(list);
  const std::optional<Strings> listing = Pattern("^archmatrix tests: (.*)$").match(ran.output);
  if (!listing && ran.succeeded()) {
    throw Error("cannot learn the tests from this Meson: its Python must honour PYTHONPATH");
  }
  if (!listing) {
    built.failure = built.failure.value_or(*failure_of(ran));
    return built;
  }
  const json tests = json::parse((*listing)[1]);
  for (const json& listed : tests) {
    built.tests.push_back(parse_meson_test(listed, workspace));
  }
  ninja.attribute(built);
  for (size_t index = 0; index < built.tests.size(); ++index) {
    run_through_meson(index, tests[index].at("is_tap"), workspace, built.tests[index]);
  }
  return built;
}

}  // namespace

const BuildSystem kMeson{"meson", false, uses_meson, configure_with_meson, build_with_meson};

}  // namespace archmatrix
