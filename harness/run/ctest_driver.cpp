#include "harness/run/ctest_driver.h"

#include "harness/judge/judge.h"
#include "harness/support/listener.h"
#include "harness/support/places.h"
#include "harness/toolchain/build_glue.h"
#include "runtime/protocol/helper.h"
#include "runtime/protocol/journal.h"

namespace archmatrix {
namespace {

constexpr const char* kSelectedLabel = "selected";

// Tests that share one stand-in, by the first of them.
using Batches = std::map<size_t, std::vector<size_t>>;

// A GoogleTest case with no property but the one that gtest_discover_tests gives every case.
bool is_plain_case(const TestCase& test) {
  static const std::map<std::string, Strings> skip_only{
      {"SKIP_REGULAR_EXPRESSION", {R"(\[  SKIPPED \])"}}};
  return (test.properties.empty() || test.properties == skip_only) && !test.read_verdict &&
         test.command.size() > 1 && test.command[1].starts_with(protocol::kFilterOption);
}

// What CTest would say of such a case.
Verdict verdict_of_plain_case(const TestCase& test, const TestEnd& end) {
  if (!end.is_abnormal && !test.properties.empty() && mentions(end.output, "[  SKIPPED ]")) {
    return Verdict::kSkipped;
  }
  return end.is_abnormal || end.exit_code != 0 ? Verdict::kFailed : Verdict::kPassed;
}

// Starting a stand-in takes longer than forking a case, so neighbouring plain cases share one.
Batches batches_in(const Plan& plan) {
  const std::vector<TestCase>& tests = plan.build.tests;
  const size_t longest = plan.is_parallel ? 4 : tests.size();
  Batches batches;
  if (std::any_of(tests.begin(), tests.end(),
                  [](const TestCase& test) { return test.properties.contains("DEPENDS"); })) {
    return batches;
  }
  std::vector<size_t>* open = nullptr;
  for (size_t index = 0; index < tests.size(); ++index) {
    if (!is_plain_case(tests[index])) {
      open = nullptr;
    } else if (plan.tests[index].is_selected) {
      if (open == nullptr || open->size() == longest ||
          tests[open->front()].folder != tests[index].folder) {
        open = &batches[index];
      }
      open->push_back(index);
    }
  }
  return batches;
}

std::string cmake_list(Strings items) {
  for (std::string& item : items) {
    item = replace_all(item, ";", "\\;");
  }
  return cmake_quote(join(items, ";"));
}

// Each test under its number, with its own properties and the stand-in for its command.
std::string ctest_file(const Plan& plan, const Batches& batches, const fs::path& socket) {
  const std::vector<TestCase>& tests = plan.build.tests;
  std::map<std::string, std::string> numbers;
  for (size_t index = 0; index < tests.size(); ++index) {
    numbers[tests[index].name] = std::to_string(index);
  }
  const std::string& resources = plan.build.resource_file;
  std::string text =
      resources.empty() ? ""
                        : fmt::format("set(CTEST_RESOURCE_SPEC_FILE {})\n", cmake_quote(resources));
  for (size_t index = 0; index < tests.size(); ++index) {
    const TestCase& test = tests[index];
    const bool is_selected = plan.tests[index].is_selected &&
                             (batches.empty() || !is_plain_case(test) || batches.contains(index));
    if (!is_selected && !test.uses_fixture()) {
      continue;
    }
    std::map<std::string, Strings> properties = test.properties;
    for (std::string& name : properties["DEPENDS"]) {
      name = numbers.contains(name) ? numbers[name] : "absent";
    }
    properties["WORKING_DIRECTORY"] = {test.folder};
    properties["TIMEOUT"] = {"0"};
    properties["LABELS"] = {is_selected ? kSelectedLabel : "other"};
    if (test.read_verdict) {
      properties["SKIP_RETURN_CODE"] = {std::to_string(kSkipCode)};
    }
    text += fmt::format("add_test({0} {1} stand-in {2} {0})\nset_tests_properties({0} PROPERTIES",
                        index, cmake_quote(helper_program()), cmake_quote(socket));
    for (const auto& [name, values] : properties) {
      text += fmt::format(" {} {}", name, cmake_list(values));
    }
    text += ")\n";
  }
  return text;
}

void serve_stand_in(const Plan& plan, const Batches& batches, const CTestCallbacks& callbacks,
                    int connection) {
  const Strings request = words(read_all(connection), {"\0", 1});
  if (request.size() < 2) {
    return;
  }
  const size_t number = std::stoul(request[0]);
  const fs::path folder = request[1];
  const Environment environment = parse_environment({request.begin() + 2, request.end()});
  if (const auto batch = batches.find(number); batch != batches.end()) {
    for (const size_t index : batch->second) {
      const TestEnd end = callbacks.run(index, folder, environment);
      callbacks.conclude(index, verdict_of_plain_case(plan.build.tests[index], end));
    }
    return;
  }
  const std::map<std::string, Strings>& properties = plan.build.tests.at(number).properties;
  const bool reads_output =
      std::any_of(properties.begin(), properties.end(),
                  [](const auto& property) { return property.first.ends_with("_EXPRESSION"); });
  const TestEnd end = callbacks.run(number, folder, environment);
  write_all(connection, std::string{end.is_abnormal ? protocol::kAbnormalEnd : protocol::kNormalEnd,
                                    static_cast<char>(end.exit_code)} +
                            (reads_output ? end.output : ""));
}

}  // namespace

// CTest has no other way to give verdicts as they come.
std::optional<std::pair<size_t, Verdict>> parse_ctest_line(const std::string& line) {
  static const Pattern form(R"(^ *[0-9]+/[0-9]+ Test +#[0-9]+: ([0-9]{1,9}) \.* *\**(.*)$)");
  constexpr std::pair<const char*, Verdict> kOpenings[] = {
      {"Passed", Verdict::kPassed},
      {"Skipped", Verdict::kSkipped},
      {"Not Run (Disabled)", Verdict::kDisabled},
      {"Not Run", Verdict::kNotRun},
      {"Failed Required regular expression", Verdict::kLacksPattern},
      {"Failed Error regular expression", Verdict::kHasForbiddenPattern}};
  const std::optional<Strings> match = form.match(without_colours(line));
  if (!match) {
    return std::nullopt;
  }
  const size_t number = std::stoul((*match)[1]);
  const std::string said = join(words((*match)[2]), " ");
  for (const auto& [opening, verdict] : kOpenings) {
    if (said.starts_with(opening)) {
      return std::pair(number, verdict);
    }
  }
  return std::pair(number, Verdict::kFailed);
}

std::string drive_ctest(const Plan& plan, const Environment& environment, int cores,
                        TemporaryFolder& scratch, const CTestCallbacks& callbacks) {
  const Batches batches = batches_in(plan);
  const Listener stand_ins(scratch.new_path(), [&](int connection) {
    serve_stand_in(plan, batches, callbacks, connection);
  });
  const fs::path folder = scratch.new_path();
  write_file(folder / "CTestTestfile.cmake", ctest_file(plan, batches, stand_ins.path()));
  const auto read_line = [&](const std::string& line) {
    if (const auto said = parse_ctest_line(line); said && !batches.contains(said->first)) {
      callbacks.conclude(said->first, said->second);
    }
  };
  const Command ctest{.arguments = {required_program("ctest"), "--label-regex", kSelectedLabel,
                                    "--parallel", std::to_string(plan.is_parallel ? 2 * cores : 1)},
                      .folder = folder,
                      .environment = environment,
                      .on_line = read_line};
  return last_lines(run(ctest).output, 1);
}

}  // namespace archmatrix
