// syscall(), which gives the same answers as the libc functions that the runtime stands in front
// of.
#include <stdarg.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/exec/exec.h"
#include "runtime/preload/forking/case_server.h"
#include "runtime/preload/pages/mapping.h"

namespace archmatrix::runtime {
namespace {

// Whether `number` is a mapping call. If so, `result` is what it gave.
bool make_mapping_call(long number, const long* arguments, Placement& result) {
#ifdef __s390__
  if (number == SYS_mmap) {
    arguments = reinterpret_cast<const long*>(arguments[0]);
  }
#endif
  const auto word = [&](int index) { return static_cast<uintptr_t>(arguments[index]); };
  const auto integer = [&](int index) { return static_cast<int>(arguments[index]); };
  const auto map = [&](uint64_t offset_unit) {
    return map_pages(word(0), word(1), {integer(2), integer(3), integer(4), word(5) * offset_unit});
  };
  switch (number) {
#ifdef SYS_mmap2
    case SYS_mmap2:
      result = map(kMmap2Unit);
      return true;
#endif
#if defined(SYS_mmap) && !defined(__i386__)  // There it is an ancient call with other arguments.
    case SYS_mmap:
      result = map(1);
      return true;
#endif
    case SYS_mremap:
      result = remap_pages(word(0), word(1), word(2), integer(3), word(4));
      return true;
    case SYS_munmap:
      result.error = unmap_pages(word(0), word(1));
      return true;
    case SYS_mprotect:
      result.error = protect_pages(word(0), word(1), integer(2));
      return true;
    case SYS_msync:
      result.error = sync_pages(word(0), word(1), integer(2));
      return true;
    case SYS_mincore:
      result.error = report_residency(word(0), word(1), reinterpret_cast<unsigned char*>(word(2)));
      return true;
    case SYS_madvise:
      result.error = advise_pages(word(0), word(1), integer(2));
      return true;
    case SYS_mlock:
    case SYS_mlock2:
      result.error = lock_pages(word(0), word(1), number == SYS_mlock ? 0 : integer(2));
      return true;
    case SYS_munlock:
      result.error = unlock_pages(word(0), word(1));
      return true;
    case SYS_mlockall:
      result.error = lock_all_pages(integer(0));
      return true;
    case SYS_munlockall:
      result.error = unlock_all_pages();
      return true;
    case SYS_shmat:
      result = attach_segment(integer(0), word(1), integer(2));
      return true;
    case SYS_shmdt:
      result.error = detach_segment(word(0));
      return true;
    default:
      return false;
  }
}

}  // namespace

ARCHMATRIX_INTERPOSE(long, syscall, long number, ...) {
  // Seven, as o32 MIPS has calls with that many. Those not passed are read, but mean nothing.
  long arguments[7];
  va_list list;
  va_start(list, number);
  for (long& argument : arguments) {
    argument = va_arg(list, long);
  }
  va_end(list);
  if (number == SYS_getpid || number == SYS_gettid) {
    note_own_circumstances();
  }
  if (number == SYS_execve) {
    return raw_execve(reinterpret_cast<const char*>(arguments[0]),
                      reinterpret_cast<char* const*>(arguments[1]),
                      reinterpret_cast<char* const*>(arguments[2]));
  }
  if (number == SYS_execveat) {
    return raw_execveat(static_cast<int>(arguments[0]), reinterpret_cast<const char*>(arguments[1]),
                        reinterpret_cast<char* const*>(arguments[2]),
                        reinterpret_cast<char* const*>(arguments[3]),
                        static_cast<int>(arguments[4]));
  }
  const int earlier_errno = errno;
  if (Placement result; has_mapping_rules() && make_mapping_call(number, arguments, result)) {
    errno = earlier_errno;
    return as_libc_result([&] { return result; });
  }
  return next_syscall(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                      arguments[5], arguments[6]);
}

}  // namespace archmatrix::runtime
