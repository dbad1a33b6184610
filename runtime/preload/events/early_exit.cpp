#include "runtime/preload/events/early_exit.h"

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/journal.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/text.h"

namespace archmatrix::runtime {
namespace {

constinit long process_running_tests = 0;

bool marks_running_tests(const char* path) {
  return same_text(base_name(path), protocol::kRunningTestsFile);
}

}  // namespace

void note_created_file(const char* path) {
  if (marks_running_tests(path)) {
    process_running_tests = kernel_call(SYS_getpid);
  }
}

void note_exit(int status) {
  if ((status & 0xff) == 0 && process_running_tests != 0 &&
      process_running_tests == kernel_call(SYS_getpid)) {
    write_record(Record::kEarlyExit, {program_invocation_short_name});
  }
}

ARCHMATRIX_INTERPOSE(int, remove, const char* path) {
  const int result = next_remove(path);
  if (process_running_tests == 0 || (result != 0 && errno == EFAULT) ||
      !marks_running_tests(path)) {
    return result;
  }
  process_running_tests = 0;
  // Another process may have removed it first, and GoogleTest would complain.
  return 0;
}

}  // namespace archmatrix::runtime
