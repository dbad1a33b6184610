#include "harness/run/ctest_file.h"

#include "harness/run/execution.h"
#include "harness/support/error.h"
#include "harness/support/places.h"
#include "harness/targets/build_glue.h"

namespace archmatrix {
namespace {

std::string cmake_list(Strings items) {
  for (std::string& item : items) {
    item = replace_all(item, ";", "\\;");
  }
  return cmake_quote(join(items, ";"));
}

// The one property that gtest_discover_tests gives every case.
const std::map<std::string, Strings> kSkipOnly{{"SKIP_REGULAR_EXPRESSION", {R"(\[  SKIPPED \])"}}};

bool is_plain(const TestCase& test) {
  return (test.properties.empty() || test.properties == kSkipOnly) && !test.judge &&
         test.command.size() > 1 && test.command[1].starts_with("--gtest_filter=");
}

}  // namespace

bool uses_fixture(const TestCase& test) {
  return std::any_of(test.properties.begin(), test.properties.end(),
                     [](const auto& property) { return property.first.starts_with("FIXTURES_"); });
}

std::map<size_t, std::vector<size_t>> plain_runs(const std::vector<TestCase>& tests,
                                                 const std::vector<bool>& selected,
                                                 size_t longest) {
  std::map<size_t, std::vector<size_t>> runs;
  if (std::any_of(tests.begin(), tests.end(),
                  [](const TestCase& test) { return test.properties.contains("DEPENDS"); })) {
    return runs;
  }
  std::vector<size_t>* open = nullptr;
  for (size_t index = 0; index < tests.size(); ++index) {
    if (!is_plain(tests[index])) {
      open = nullptr;
    } else if (selected[index]) {
      if (open == nullptr || open->size() == longest ||
          tests[open->front()].folder != tests[index].folder) {
        open = &runs[index];
      }
      open->push_back(index);
    }
  }
  return runs;
}

std::string ctest_word_for_plain(const Completion& completion, const TestCase& test) {
  if (completion.signal() == 0 && !test.properties.empty() &&
      mentions(completion.output, "[  SKIPPED ]")) {
    return "Skipped";
  }
  return completion.succeeded() ? "Passed" : "Failed";
}

std::string ctest_file(const Build& build, const std::vector<bool>& selected,
                       const fs::path& socket) {
  const std::vector<TestCase>& tests = build.tests;
  std::map<std::string, std::string> numbers;
  for (size_t index = 0; index < tests.size(); ++index) {
    numbers[tests[index].name] = std::to_string(index);
  }
  std::string text = build.resource_file.empty() ? ""
                                                 : fmt::format("set(CTEST_RESOURCE_SPEC_FILE {})\n",
                                                               cmake_quote(build.resource_file));
  for (size_t index = 0; index < tests.size(); ++index) {
    const TestCase& test = tests[index];
    if (!selected[index] && !uses_fixture(test)) {
      continue;
    }
    std::map<std::string, Strings> properties = test.properties;
    for (std::string& name : properties["DEPENDS"]) {
      name = numbers.contains(name) ? numbers[name] : "absent";
    }
    properties["WORKING_DIRECTORY"] = {test.folder};
    properties["TIMEOUT"] = {"0"};
    properties["LABELS"] = {selected[index] ? kSelectedLabel : "other"};
    if (test.judge) {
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

}  // namespace archmatrix
