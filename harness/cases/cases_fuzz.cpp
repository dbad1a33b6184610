// Any test can print any bytes, as its report or as its list of cases.
#include "harness/cases/cases.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace archmatrix;
  const std::string text(data, size);
  for (const Status ending : {Status::kPass, Status::kCrash}) {
    CaseReports reports = read_reports(text, ending);
    for (CaseReport& report : reports) {
      if (wants_listing(report)) {
        add_listing(report, text);
      }
    }
    Result result{ending};
    set_cases(result, reports);
  }
  Result result;
  set_cases(result, {read_junit(text)});
  return 0;
}
