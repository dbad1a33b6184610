// The machine underneath raises SIGBUS on reading past the end of a file where a kernel with larger
// pages gives zeros. Such a fault must be repaired before any other handler hears of it, the
// program's own included.
#pragma once

#include <signal.h>

namespace archmatrix::runtime {

// Whether this process has such faults. If so, the runtime's SIGBUS handler must stay installed in
// front of whatever the program asks for through sigaction or signal.
bool has_page_faults_to_repair();

// Call first on SIGBUS. True if the handler should just return, so that the access is tried again.
// Otherwise the fault is the program's, and `information` has its true address.
bool repair_page_fault(siginfo_t* information);

}  // namespace archmatrix::runtime
