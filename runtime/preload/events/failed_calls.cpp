#include "runtime/preload/events/failed_calls.h"

#include <sys/socket.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/journal.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/newer_libc.h"
#include "runtime/preload/core/page_refusal.h"
#include "runtime/preload/core/text.h"
#include "runtime/preload/events/libraries.h"

namespace archmatrix::runtime {
namespace {

constexpr unsigned kRecentFailures = 4;
constinit unsigned long recent_failures[kRecentFailures] = {};
constinit unsigned failure_count = 0;

// A loop that probes or retries is recorded once, and so costs next to nothing.
bool repeats_recent_failure(const void* caller, int error) {
  const unsigned long key =
      reinterpret_cast<unsigned long>(caller) * 257 + error + (kernel_call(SYS_getpid) << 8);
  for (const unsigned long& recent : recent_failures) {
    if (__atomic_load_n(&recent, __ATOMIC_RELAXED) == key) {
      return true;
    }
  }
  const unsigned place = __atomic_fetch_add(&failure_count, 1, __ATOMIC_RELAXED) % kRecentFailures;
  __atomic_store_n(&recent_failures[place], key, __ATOMIC_RELAXED);
  return false;
}

}  // namespace

void record_failed_call(const char* call, CallSubject subject, void* caller) {
  const KeepErrno keep_errno;
  const int error = errno;
  const PageRefusal refusal = take_page_refusal();
  if (*journal_path() == '\0' || error == EINTR || error == EINPROGRESS ||
      repeats_recent_failure(caller, error)) {
    return;
  }
  const bool is_refused =
      error == EINVAL && refusal.subject != nullptr && after_prefix(refusal.subject, call);
  if (is_refused) {
    subject = memory_at(reinterpret_cast<const void*>(refusal.value), refusal.unit);
  }
  const char* error_name = name_of_error(error);
  record_library_at(caller);
  write_record(Record::kFailedCall,
               {NumberText::hexadecimal(reinterpret_cast<unsigned long>(caller)).text(), call,
                error_name == nullptr ? "an error" : error_name,
                subject.name == nullptr || error == EFAULT ? "" : subject.name,
                NumberText::hexadecimal(reinterpret_cast<unsigned long>(subject.address)).text(),
                NumberText::hexadecimal(subject.length).text(), is_refused ? refusal.subject : ""});
}

ARCHMATRIX_INTERPOSE(int, connect, int socket, const sockaddr* address, socklen_t size) {
  return noting_failure("connect", {}, next_connect(socket, address, size));
}

}  // namespace archmatrix::runtime
