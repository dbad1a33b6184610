#include "runtime/preload/events/lifetime.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/journal.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/profile.h"
#include "runtime/preload/events/early_exit.h"
#include "runtime/preload/events/libraries.h"

namespace archmatrix::runtime {
namespace {

constinit bool has_launcher = false;

void record_exit(int status) {
  note_exit(status);
  if (status != 0 || has_launcher) {
    write_record(Record::kExit, {NumberText::decimal(status & 0xff).text()});
  }
}

void record_orderly_exit(int status, void* /*unused*/) {
  record_exit(status);
  record_lens_libraries();
  if (status != 0) {
    record_libraries();
    record_ignored_load_error();
  }
}

}  // namespace

void announce_start() {
  char path[PATH_MAX];
  if (!read_link("/proc/self/exe", path, sizeof(path))) {
    *stpncpy(path, program_invocation_name, sizeof(path) - 1) = '\0';
  }
  // Where the loader is run as a program, it is not the one that matters.
  const bool is_loader = !is_guest() && after_prefix(base_name(path), "ld-linux") != nullptr;
  if (is_loader && realpath(program_invocation_name, path) == nullptr) {
    *stpncpy(path, program_invocation_name, sizeof(path) - 1) = '\0';
  }
  // A program in memory has no path but this one.
  write_start_record(is_guest() || has_lens_mark(is_loader ? path : "/proc/self/exe"), path);
  if (is_guest()) {
    kernel_call(SYS_prctl, PR_SET_NAME, as_argument(base_name(path)));
  }
}

bool is_launched_rank() {
  return has_launcher;
}

void watch_for_exit() {
  if (*journal_path() == '\0') {
    return;
  }
  const char* rank = launched_rank(environ);
  has_launcher = *rank != '\0';
  if (has_launcher) {
    write_record(Record::kRank, {rank});
  }
  on_exit(record_orderly_exit, nullptr);
}

ARCHMATRIX_INTERPOSE(void, _exit, int status) {
  record_exit(status);
  next__exit(status);
}

ARCHMATRIX_INTERPOSE(void, _Exit, int status) {
  record_exit(status);
  next__Exit(status);
}

ARCHMATRIX_INTERPOSE(void, quick_exit, int status) {
  record_exit(status);
  next_quick_exit(status);
}

}  // namespace archmatrix::runtime
