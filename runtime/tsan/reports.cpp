// Decides which of ThreadSanitizer's reports stand, and copies those to the journal, where they
// reach the harness whatever the test does with its output and its exit status.
#include <stdint.h>
#include <string.h>

#include "runtime/ordering/blind_spots.h"
#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/journal.h"
#include "runtime/tsan/fences.h"
#include "runtime/tsan/threads.h"

// The sanitizer's interface for debuggers. It is absent in a control run.
extern "C" [[gnu::weak, gnu::visibility("default")]] int __tsan_get_report_data(
    const void* report, const char** description, int* count, int* stacks, int* accesses,
    int* locations, int* mutexes, int* threads, int* unique_threads, void** sleep_trace,
    uintptr_t trace_size);
extern "C" [[gnu::weak, gnu::visibility("default")]] int __tsan_get_report_mop(
    const void* report, uintptr_t index, int* thread, void** address, int* size, int* writes,
    int* is_atomic, void** trace, uintptr_t trace_size);

namespace archmatrix::runtime::tsan {
namespace {

// The sanitizer prints one report at a time, under a lock.
constinit bool is_reporting = false;
// libstdc++ counts an exception's owners where the sanitizer cannot see it, so the last one's
// destructor seems to race with the others.
[[gnu::tls_model("initial-exec")]] constinit thread_local int exceptions_being_dropped = 0;

bool has_word(const char* text, const char* word) {
  return strstr(text, word) != nullptr;
}

// Whether one of a report's two accesses is evidence. The second is the earlier.
bool is_evidence(const void* report, int index) {
  constexpr int kFrames = 2;
  void* trace[kFrames] = {};
  void* address = nullptr;
  int unused = 0;
  int is_atomic = 0;
  __tsan_get_report_mop(report, index, &unused, &address, &unused, &unused, &is_atomic, trace,
                        kFrames);
  // What a fence passes on leaves out the atomic operation that carries it, so the last decrement
  // but one of a reference count would seem to race with free().
  if (is_atomic != 0) {
    return index == 0 || !has_used_fences();
  }
  // The sanitizer sees a library built elsewhere call free() or memcpy(), but not the atomics with
  // which the library makes that safe. An access may also be too old to have a stack.
  return trace[0] == nullptr || is_instrumented_code(trace[0]) || is_instrumented_code(trace[1]);
}

bool stands(const void* report) {
  const char* description = "";
  int accesses = 0;
  int unused = 0;
  void* sleep_trace = nullptr;
  __tsan_get_report_data(report, &description, &unused, &unused, &accesses, &unused, &unused,
                         &unused, &unused, &sleep_trace, 1);
  if (!has_word(description, "data-race") && !has_word(description, "use-after-free")) {
    return false;
  }
  for (int index = 0; index < accesses; ++index) {
    if (!is_evidence(report, index)) {
      return false;
    }
  }
  if (is_child_of_threaded_fork() || exceptions_being_dropped > 0) {
    return false;
  }
  const char* unseen = blind_spot();
  if (unseen != nullptr) {
    write_record(Record::kOrdering, {protocol::kDoubtedRace, unseen});
  }
  return unseen == nullptr;
}

}  // namespace

ARCHMATRIX_INTERPOSE(void, __cxa_end_catch) {
  ++exceptions_being_dropped;
  next___cxa_end_catch();
  --exceptions_being_dropped;
}

// std::exception_ptr::_M_release()
ARCHMATRIX_INTERPOSE(void, _ZNSt15__exception_ptr13exception_ptr10_M_releaseEv, void* pointer) {
  ++exceptions_being_dropped;
  next__ZNSt15__exception_ptr13exception_ptr10_M_releaseEv(pointer);
  --exceptions_being_dropped;
}

#define ARCHMATRIX_HOOK extern "C" [[gnu::visibility("default")]]

// Everything but races is turned off, and signals and failed allocations are as on the host.
ARCHMATRIX_HOOK const char* __tsan_default_options() {
  return "die_after_fork=0:report_thread_leaks=0:report_signal_unsafe=0:report_destroy_locked=0:"
         "report_mutex_bugs=0:detect_deadlocks=0:allocator_may_return_null=1:atexit_sleep_ms=0:"
         "handle_segv=0:handle_sigbus=0:handle_sigfpe=0:color=never";
}

// libstdc++'s headers fill these caches from any thread, always with the same values.
ARCHMATRIX_HOOK const char* __tsan_default_suppressions() {
  return "race:std::ctype<char>::narrow\n"
         "race:std::ctype<char>::widen\n"
         "race_top:std::ios_base::width\n"
         "race_top:std::basic_ios<*>::fill\n";
}

// __tsan::OnReport(), which returns whether to drop the report.
ARCHMATRIX_HOOK bool _ZN6__tsan8OnReportEPKNS_10ReportDescEb(const void* report,
                                                             bool is_suppressed) {
  is_reporting = !is_suppressed && stands(report);
  if (is_reporting) {
    write_record(Record::kOrdering, {protocol::kRace, ""});
  }
  return !is_reporting;
}

ARCHMATRIX_HOOK void __sanitizer_on_print(const char* text) {
  if (is_reporting) {
    write_record(Record::kOrdering, {protocol::kRaceReport, text});
    is_reporting = !has_word(text, "SUMMARY:");
  }
}

}  // namespace archmatrix::runtime::tsan
