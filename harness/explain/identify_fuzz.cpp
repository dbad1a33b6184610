// Any test can print any bytes. Whatever they are, a failure is never new beside itself.
#include "harness/explain/identify.h"
#include "harness/matrix/identity.h"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  using namespace archmatrix;
  const std::string text(bytes, size);
  SourceLines sources([] { return std::vector<fs::path>{__FILE__}; });
  Result result{Status::kFail};
  result.identity =
      identify_failure(result, text, {{{"SIGSEGV", text, false, true, text}}}, sources);
  identify_build_failure({"/cache/source", "/project", "/project"}, {text, text});
  if (result.identity.empty() || !new_marks(result.identity, result).empty()) {
    std::abort();
  }
  return 0;
}
