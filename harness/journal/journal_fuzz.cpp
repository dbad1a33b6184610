// Any test can write any bytes to its journal.
#include "harness/journal/journal.h"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  const archmatrix::Journal journal = archmatrix::parse_journal({bytes, size});
  for (const auto& [rank, process] : journal.ranks) {
    if (process >= journal.processes.size()) {
      std::abort();
    }
  }
  if (journal.failed_rank() != nullptr && !journal.failed_rank()->rank) {
    std::abort();
  }
  return 0;
}
