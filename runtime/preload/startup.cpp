// What the runtime does when a program starts, and what the program is told of its machine.
#include <sys/utsname.h>
#include <unistd.h>

#include "runtime/preload/core/elf_file.h"
#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/journal.h"
#include "runtime/preload/core/profile.h"
#include "runtime/preload/crashes/crash.h"
#include "runtime/preload/events/lifetime.h"
#include "runtime/preload/exec/handover.h"

namespace archmatrix::runtime {

#ifdef ARCHMATRIX_STATIC
[[gnu::section(".note.archmatrix"), gnu::used,
  gnu::aligned(4)]] static constexpr protocol::MarkNote kRuntimeNote{
    protocol::kMarkRuntimeLinkedIn};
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

ARCHMATRIX_INTERPOSE(int, uname, utsname* names) {
  const int result = next_uname(names);
  if (result == 0 && *profile().machine != '\0') {
    strncpy(names->machine, profile().machine, sizeof(names->machine) - 1);
  }
  return result;
}

}  // namespace archmatrix::runtime
