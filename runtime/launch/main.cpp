// archmatrix-launch PROFILE [--unprivileged] -- COMMAND ARGUMENTS...
// Becomes COMMAND, on the target that PROFILE describes. It is static, so that neither a test's
// loader variables nor the runtime of an enclosing target can reach it.
#include <errno.h>
#include <error.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "runtime/launch/privileges.h"
#include "runtime/preload/core/elf_file.h"
#include "runtime/preload/core/journal.h"
#include "runtime/preload/core/profile.h"
#include "runtime/preload/core/text.h"
#include "runtime/preload/exec/exec.h"
#include "runtime/preload/exec/handover.h"
#include "runtime/protocol/variables.h"

namespace archmatrix::runtime {
namespace {

// As a shell's.
constexpr int kBadUsage = 2;
constexpr int kCannotStart = 126;
constexpr int kNotFound = 127;

// An enclosing target hands over to the launcher as to any program that has the runtime.
[[gnu::section(".note.archmatrix"), gnu::used, gnu::aligned(4)]] constexpr protocol::MarkNote kNote{
    protocol::kMarkRuntimeLinkedIn};

void enter_target(const char* profile_path) {
  journal_path();
  undo_handover(environ);
  char absolute[PATH_MAX];
  if (realpath(profile_path, absolute) == nullptr || !load_profile(absolute) ||
      setenv(protocol::kProfileVariable, absolute, 1) != 0) {
    error(kCannotStart, errno, "cannot read the profile %s", profile_path);
  }
  // The loader would only warn, and the command would then run outside the target.
  if (access(profile().host_runtime, R_OK) != 0) {
    error(kCannotStart, errno, "cannot read the host's runtime '%s'", profile().host_runtime);
  }
  if (strpbrk(profile().host_runtime, ":;") != nullptr) {
    error(kCannotStart, 0, "cannot preload %s: install it in a folder without ':' or ';'",
          profile().host_runtime);
  }
  if (profile().is_emulated() && access(profile().guest_runtime, R_OK) != 0) {
    error(kCannotStart, errno, "cannot read the target's runtime '%s'", profile().guest_runtime);
  }
}

// For the deaths that the runtime cannot see, which would leave a core of QEMU's own.
void turn_off_core_files() {
  rlimit limit = {};
  getrlimit(RLIMIT_CORE, &limit);
  limit.rlim_cur = 0;
  setrlimit(RLIMIT_CORE, &limit);
}

int launch(int count, char** arguments) {
  const bool is_unprivileged = count > 2 && same_text(arguments[2], protocol::kUnprivilegedOption);
  const int separator = is_unprivileged ? 3 : 2;
  if (count <= separator + 1 || !same_text(arguments[separator], "--")) {
    error(kBadUsage, 0, "expected PROFILE [--unprivileged] -- COMMAND ARGUMENTS...");
  }
  enter_target(arguments[1]);
  if (profile().is_emulated()) {
    turn_off_core_files();
  }
  if (is_unprivileged && !drop_privileges()) {
    error(kCannotStart, errno, "cannot drop privileges");
  }
  char** command = arguments + separator + 1;
  search_and_execute(command[0], command, environ, PlainText::kGiveToShell);
  const int status = errno == ENOENT ? kNotFound : kCannotStart;
  error(0, errno, "cannot start %s on %s", command[0], profile().name);
  return status;
}

}  // namespace
}  // namespace archmatrix::runtime

int main(int count, char** arguments) {
  return archmatrix::runtime::launch(count, arguments);
}
