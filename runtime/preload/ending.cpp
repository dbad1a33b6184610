#include "runtime/preload/ending.h"

#include <stdlib.h>
#include <unistd.h>

#include "runtime/preload/early_exit.h"
#include "runtime/preload/interpose.h"
#include "runtime/preload/journal.h"
#include "runtime/preload/libraries.h"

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
