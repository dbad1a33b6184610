#include "runtime/preload/exec/exec.h"

#include <alloca.h>
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <paths.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/preload/core/journal.h"
#include "runtime/preload/core/profile.h"
#include "runtime/preload/core/text.h"
#include "runtime/preload/exec/debugger.h"
#include "runtime/preload/exec/handover.h"
#include "runtime/preload/exec/program.h"
#include "runtime/protocol/variables.h"

namespace archmatrix::runtime {
namespace {

long kernel_execve(const char* path, const char* const* arguments, char* const* environment) {
  return kernel_call(SYS_execve, as_argument(path), as_argument(arguments),
                     as_argument(environment));
}

const char* reported_path(const Program& program) {
  return program.lasting_path == nullptr ? program.path : program.lasting_path;
}

// Without a journal, there is nobody but the user to tell.
void report_unstartable(const Program& program, const char* reason, Scratch& scratch) {
  write_record(Record::kUnstartable, {reported_path(program), reason});
  if (*journal_path() == '\0') {
    const KeepErrno keep_errno;
    const char* line = scratch.join({"archmatrix: ", reported_path(program), ": ", reason, "\n"});
    kernel_call(SYS_write, STDERR_FILENO, as_argument(line), static_cast<long>(strlen(line)));
  }
}

bool needs_memory_rules(const Program& program) {
  if (program.side == Side::kTarget) {
    const bool is_sparc = program.machine == EM_SPARC || program.machine == EM_SPARCV9;
    return profile().page_size > (is_sparc ? 8192 : 4096);
  }
  // The kernel accepts half a page as an address only if its own pages are smaller.
  const long half_page = static_cast<long>(profile().page_size / 2);
  return profile().address_bits != 0 ||
         (half_page != 0 && kernel_call(SYS_madvise, half_page, 0, MADV_NORMAL) == 0);
}

bool is_system_tool(const Program& program) {
  for (const char* folder : {"/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/lib"}) {
    if (after_prefix(reported_path(program), folder) != nullptr) {
      return true;
    }
  }
  return false;
}

// Writes the records that a program cannot write itself.
void record_start_without_runtime(const Program& program, Scratch& scratch) {
  const bool is_target = program.side == Side::kTarget;
  const bool is_under_test = is_target || (!profile().is_emulated() && !is_system_tool(program));
  if (is_under_test && needs_memory_rules(program)) {
    report_unstartable(program,
                       "a static program that archmatrix did not link cannot be given this "
                       "target's page size or address space",
                       scratch);
  }
  write_start_record(is_target, reported_path(program));
}

// QEMU lets an aarch64 load-acquire pass a store-release, which one core never does. The processes
// of one test share a journal, and so choose the same core.
void pin_to_one_core(Scratch& scratch) {
  auto* allowed = scratch.take<cpu_set_t>(1);
  if (sched_getaffinity(0, sizeof(*allowed), allowed) != 0) {
    return;
  }
  unsigned choice = 0;
  for (const char* character = journal_path(); *character != '\0'; ++character) {
    choice += static_cast<unsigned char>(*character);
  }
  choice %= CPU_COUNT(allowed);
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, allowed) && choice-- != 0) {
      CPU_CLR(core, allowed);
    }
  }
  sched_setaffinity(0, sizeof(*allowed), allowed);
}

bool has_target_loader(const Program& program, Scratch& scratch) {
  return program.loader == nullptr ||
         access(scratch.join({profile().root, program.loader}), F_OK) == 0 ||
         access(program.loader, F_OK) == 0;
}

long execute_in_emulator(const Program& program, char* const* environment, Scratch& scratch) {
  if (!has_target_loader(program, scratch)) {
    report_unstartable(program, scratch.join({"this target has no ", program.loader}), scratch);
    return fail_with(ENOENT);
  }
  constexpr size_t kOwnArguments = 18;
  constexpr unsigned kGibibyteBits = 30;
  TextList arguments(scratch, kOwnArguments + Profile::kMostEmulatorArguments +
                                  2 * count_texts(environment) + count_texts(program.arguments));
  for (const char* argument : {profile().emulator, "-L", profile().root}) {
    arguments.add(argument);
  }
  if (*profile().cpu != '\0') {
    arguments.add("-cpu");
    arguments.add(profile().cpu);
  }
  if (profile().address_bits > kGibibyteBits) {
    // The kernel keeps the upper half.
    arguments.add("-R");
    const long size = 1L << (profile().address_bits - 1 - kGibibyteBits);
    arguments.add(scratch.join({NumberText::decimal(size).text(), "G"}));
  }
  if (is_wanted_by_debugger(reported_path(program), environment)) {
    arguments.add("-g");
    arguments.add(scratch.join({journal_path(), protocol::kStubSuffix}));
  }
  environment = hand_over_to_guest(environment, program.has_runtime, arguments, scratch);
  arguments.add_all(profile().emulator_arguments);

  // A file with no name can reach the emulator only as a descriptor.
  const char* path = program.lasting_path;
  const KernelFile nameless(path == nullptr ? program.path : "", O_RDONLY);
  if (path == nullptr) {
    fcntl(nameless.descriptor(), F_SETFD, 0);
    path = scratch.join({kDescriptorFolder, NumberText::decimal(nameless.descriptor()).text()});
  }
  for (const char* argument : {"-0", static_cast<const char*>(program.arguments[0]), "--", path}) {
    arguments.add(argument);
  }
  arguments.add_all(program.arguments + 1);

  if (!program.has_runtime) {
    record_start_without_runtime(program, scratch);
  }
  if (program.machine == EM_AARCH64 && !program.has_fenced_stores) {
    pin_to_one_core(scratch);
  }
  kernel_execve(profile().emulator, arguments.texts(), environment);
  if (errno != E2BIG) {
    report_unstartable(program, scratch.join({"cannot start ", profile().emulator}), scratch);
  }
  return -1;
}

char* const* environment_for_host(const Program& program, char* const* environment,
                                  Scratch& scratch) {
  const char* path = reported_path(program);
  if (same_text(path, profile().emulator) || after_prefix(base_name(path), "qemu-") != nullptr) {
    return leave_target(environment, scratch);
  }
  // A file that cannot be read may still be a program.
  if (program.has_runtime || program.side == Side::kNotProgram) {
    return hand_over_to_host(environment, scratch);
  }
  record_start_without_runtime(program, scratch);
  return pass_through_host(environment, scratch);
}

long execute_as_shell_script(const char* path, char* const* arguments, char* const* environment) {
  const size_t count = count_texts(arguments);
  auto* all = static_cast<const char**>(alloca((count + 3) * sizeof(char*)));
  all[0] = _PATH_BSHELL;
  all[1] = path;
  all[2] = nullptr;
  if (count > 0) {
    memcpy(all + 2, arguments + 1, count * sizeof(char*));
  }
  return raw_execve(all[0], const_cast<char* const*>(all), environment);
}

long execute_found(const char* path, char* const* arguments, char* const* environment,
                   PlainText plain_text) {
  raw_execve(path, arguments, environment);
  if (errno == ENOEXEC && plain_text == PlainText::kGiveToShell) {
    execute_as_shell_script(path, arguments, environment);
  }
  return -1;
}

long execute_in_folder(const char* folder, size_t length, const char* name, char* const* arguments,
                       char* const* environment, PlainText plain_text) {
  if (length >= PATH_MAX || strlen(name) > NAME_MAX) {
    return fail_with(length >= PATH_MAX ? ENOENT : ENAMETOOLONG);
  }
  auto* path = static_cast<char*>(alloca(length + strlen(name) + 2));
  stpcpy(stpcpy(static_cast<char*>(mempcpy(path, folder, length)), length > 0 ? "/" : ""), name);
  return execute_found(path, arguments, environment, plain_text);
}

}  // namespace

long raw_execve(const char* path, char* const* arguments, char* const* environment) {
  if (!profile().is_active()) {
    return kernel_execve(path, arguments, environment);
  }
  if (const int error = exec_permission_error(path)) {
    return fail_with(error);
  }
  Scratch scratch(arguments, environment);
  if (!scratch.is_usable()) {
    return fail_with(ENOMEM);
  }
  const char* named_profile = find_variable(environment, protocol::kProfileVariable);
  if (named_profile != nullptr && *named_profile == '\0') {
    return kernel_execve(path, arguments, leave_target(environment, scratch));
  }
  const Program program = examine_program(path, arguments, scratch);
  if (program.error != 0) {
    return fail_with(program.error);
  }
  if (program.side == Side::kTarget) {
    return execute_in_emulator(program, environment, scratch);
  }
  if (program.side != Side::kForeign) {
    if (!profile().is_emulated()) {
      is_wanted_by_debugger(reported_path(program), environment);
    }
    return kernel_execve(path, arguments, environment_for_host(program, environment, scratch));
  }
  // An x86-64 host runs 32-bit programs of its own, though without the runtime.
  if (!profile().is_emulated() && program.machine == EM_386 && !needs_memory_rules(program)) {
    record_start_without_runtime(program, scratch);
    kernel_execve(path, arguments, leave_target(environment, scratch));
  }
  report_unstartable(program, scratch.join({"built for neither the host nor ", profile().name}),
                     scratch);
  // After ENOEXEC, execvp and shells would try the file as a script.
  return fail_with(ELIBBAD);
}

long search_and_execute(const char* name, char* const* arguments, char* const* environment,
                        PlainText plain_text) {
  if (*name == '\0' || strchr(name, '/') != nullptr) {
    return execute_found(name, arguments, environment, plain_text);
  }
  const char* folders = find_variable(environ, "PATH");
  if (folders == nullptr) {
    folders = "/bin:/usr/bin";
  }
  bool was_denied = false;
  while (true) {
    const size_t length = strcspn(folders, ":");
    execute_in_folder(folders, length, name, arguments, environment, plain_text);
    was_denied = was_denied || errno == EACCES;
    if (errno != EACCES && errno != ENOENT && errno != ENOTDIR && errno != ESTALE &&
        errno != ENODEV && errno != ETIMEDOUT) {
      return -1;
    }
    if (folders[length] == '\0') {
      return fail_with(was_denied ? EACCES : errno);
    }
    folders += length + 1;
  }
}

}  // namespace archmatrix::runtime
