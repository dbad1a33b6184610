#include "runtime/preload/pages/page_fault.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/profile.h"
#include "runtime/preload/pages/mapping_file.h"
#include "runtime/preload/pages/mapping_kernel.h"
#include "runtime/preload/pages/mapping_tail.h"

namespace archmatrix::runtime {
namespace {

uintptr_t last_retried_address = 0;

// What QEMU adds to a guest's address to get the host's. The file shows the very call that reads
// it, as the host sees it: "number descriptor buffer ...".
uint64_t find_guest_base() {
  char call[96] = {};
  const KernelFile file("/proc/thread-self/syscall", O_RDONLY);
  kernel_call(SYS_read, file.descriptor(), as_argument(call), sizeof(call) - 1);
  const char* descriptor = strchr(call, ' ');
  const char* buffer = descriptor == nullptr ? nullptr : strchr(descriptor + 1, ' ');
  return buffer == nullptr ? 0 : strtoull(buffer, nullptr, 16) - address_of(call);
}

// QEMU 7.2 gives the host's address, in two halves as if they were a process and a user.
uintptr_t true_fault_address(const siginfo_t& information) {
  const uintptr_t given = address_of(information.si_addr);
  if (!is_guest()) {
    return given;
  }
  const uint64_t halves =
      static_cast<uint64_t>(information.si_uid) << 32 | static_cast<uint32_t>(information.si_pid);
  const auto decoded = static_cast<uintptr_t>(halves - find_guest_base());
  const auto is_candidate = [](uintptr_t address) {
    return is_mapped(Range::sized(round_down(address, real_page_size()), real_page_size())) &&
           !is_readable(address);
  };
  return !is_candidate(decoded) && is_candidate(given) ? given : decoded;
}

}  // namespace

bool has_page_faults_to_repair() {
  return page_size() > host_page_size();
}

bool repair_page_fault(siginfo_t* information) {
  if (information->si_signo != SIGBUS || information->si_code != BUS_ADRERR) {
    return false;
  }
  const KeepErrno keep_errno;
  const uintptr_t address = true_fault_address(*information);
  information->si_addr = reinterpret_cast<void*>(address);
  if (!has_page_faults_to_repair()) {
    return false;
  }
  if (map_waiting_files(kAllAddresses) || cover_file_tail(address)) {
    return true;
  }
  // Another thread may have made it readable meanwhile. A full disk faults again.
  return is_readable(address) &&
         __atomic_exchange_n(&last_retried_address, address, __ATOMIC_RELAXED) != address;
}

}  // namespace archmatrix::runtime
