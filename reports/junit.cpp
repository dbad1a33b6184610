#include <fmt/core.h>

#include <pugixml.hpp>
#include <sstream>

#include "harness/matrix/renderers.h"
#include "reports/benchmark_tables.h"

namespace archmatrix {
namespace {

// JUnit's word for a status; none for a pass.
const char* element_for(Status status) {
  if (status == Status::kPass) {
    return nullptr;
  }
  if (!fails_run(status)) {
    return "skipped";
  }
  return status == Status::kError || status == Status::kNotRun ? "error" : "failure";
}

void set(pugi::xml_node node, const char* attribute, const std::string& value) {
  node.append_attribute(attribute) = printable(value).c_str();
}

void add_case(pugi::xml_node suite, const TestRow& test, const std::string& target) {
  const Result& result = test.results.at(target);
  pugi::xml_node node = suite.append_child("testcase");
  set(node, "name", test.name);
  set(node, "classname", target + "." + test.suite());
  set(node, "time", fmt::format("{:.3f}", result.seconds));
  if (const char* element = element_for(result.status)) {
    pugi::xml_node verdict = node.append_child(element);
    set(verdict, "message", result.reason);
    if (fails_run(result.status)) {
      set(verdict, "type", std::string(info(result.status).name));
      verdict.text() = printable(trim(result.excerpt + "\n\n" + result.reproduce)).c_str();
    }
  }
}

}  // namespace

std::string render_junit(const Matrix& matrix) {
  std::string text =
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"archmatrix\">\n";
  for (const TargetColumn& target : matrix.targets) {
    // A document for each target: one of every cell would double the memory that a run takes.
    pugi::xml_document document;
    pugi::xml_node suite = document.append_child("testsuite");
    std::map<std::string, size_t> counts;
    double seconds = 0;
    for (const TestRow& test : matrix.tests) {
      add_case(suite, test, target.name);
      const Result& result = test.results.at(target.name);
      const char* element = element_for(result.status);
      ++counts[element ? element : ""];
      seconds += result.seconds;
    }
    if (!matrix.benchmarks.empty()) {
      suite.append_child("system-out").text() = kTimeCaveat;
    }
    set(suite, "name", target.name);
    set(suite, "tests", std::to_string(matrix.tests.size()));
    set(suite, "failures", std::to_string(counts["failure"]));
    set(suite, "errors", std::to_string(counts["error"]));
    set(suite, "skipped", std::to_string(counts["skipped"]));
    set(suite, "time", fmt::format("{:.3f}", seconds));
    std::ostringstream printed;
    suite.print(printed, "  ", pugi::format_default, pugi::encoding_utf8, 1);
    text += printed.view();
  }
  text += "</testsuites>\n";
  return text;
}

}  // namespace archmatrix
