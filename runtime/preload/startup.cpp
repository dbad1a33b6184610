// What the runtime does when a program starts, and what the program is told of its machine.
#include "runtime/preload/startup.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "runtime/preload/crash.h"
#include "runtime/preload/elf_file.h"
#include "runtime/preload/ending.h"
#include "runtime/preload/handover.h"
#include "runtime/preload/interpose.h"
#include "runtime/preload/journal.h"
#include "runtime/preload/libraries.h"
#include "runtime/preload/profile.h"
#include "runtime/preload/text.h"

namespace archmatrix::runtime {

#ifdef ARCHMATRIX_STATIC
[[gnu::section(".note.archmatrix"), gnu::used,
  gnu::aligned(4)]] static constexpr MarkNote kRuntimeNote{kMarkRuntimeLinkedIn};
#else
ARCHMATRIX_NEXT(loader_error, char*, dlerror);
// The linker defines these around the section of every NextSymbol.
extern "C" [[gnu::visibility("hidden")]] NextSymbol __start_archmatrix_next[];
extern "C" [[gnu::visibility("hidden")]] NextSymbol __stop_archmatrix_next[];
#endif

namespace {

// dlsym takes the loader's lock and clears dlerror(), so it should not run in the midst of a test.
void find_next_symbols() {
#ifndef ARCHMATRIX_STATIC
  bool is_one_missing = false;
  for (NextSymbol* symbol = __start_archmatrix_next; symbol != __stop_archmatrix_next; ++symbol) {
    is_one_missing = symbol->find() == nullptr || is_one_missing;
  }
  if (is_one_missing) {
    loader_error();
  }
#endif
}

[[gnu::constructor(101)]] void start_runtime() {
  const KeepErrno keep_errno;
  find_next_symbols();
  // Both are read from variables that the next step may remove.
  const bool is_active = profile().is_active();
  journal_path();
  undo_handover(environ);
  if (is_active) {
    announce_start();
    watch_for_crashes();
    watch_for_exit();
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

ARCHMATRIX_INTERPOSE(int, uname, utsname* names) {
  const int result = next_uname(names);
  if (result == 0 && *profile().machine != '\0') {
    strncpy(names->machine, profile().machine, sizeof(names->machine) - 1);
  }
  return result;
}

}  // namespace archmatrix::runtime
