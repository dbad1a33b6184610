// JUnit's XML, from whichever tool wrote it.
#include <fmt/core.h>

#include <pugixml.hpp>

#include "harness/cases/report.h"

namespace archmatrix {
namespace {

CaseResult junit_case(pugi::xml_node node) {
  const std::string name = node.attribute("name").value();
  const std::string class_name = node.attribute("classname").value();
  const std::string group =
      class_name.empty() ? node.parent().attribute("name").value() : class_name;
  CaseResult result{group.empty() || group == name ? name : group + "." + name, Status::kPass};
  if (contains({"notrun", "disabled", "skipped"}, node.attribute("status").value())) {
    result.status = Status::kSkip;
  }
  for (const auto& [element, status] : {std::pair("skipped", Status::kSkip),
                                        {"error", Status::kFail},
                                        {"failure", Status::kFail}}) {
    if (const pugi::xml_node verdict = node.child(element)) {
      result.status = status;
      result.reason =
          lines_from(lines(verdict.attribute("message").as_string(verdict.text().get())), 0);
    }
  }
  return result;
}

}  // namespace

CaseReport read_junit(const std::string& xml) {
  if (xml.empty()) {
    return {.flaw = "its JUnit file is empty, or larger than 64 MiB"};
  }
  pugi::xml_document document;
  if (const pugi::xml_parse_result parsed = document.load_buffer(xml.data(), xml.size()); !parsed) {
    return {.flaw = fmt::format("its JUnit file is not XML ({} at byte {})",
                                lower_case(parsed.description()), parsed.offset)};
  }
  CaseReport report;
  for (const pugi::xpath_node& found : document.select_nodes("//testcase")) {
    report.cases.push_back(junit_case(found.node()));
  }
  report.ran = report.cases.size();
  return report;
}

}  // namespace archmatrix
