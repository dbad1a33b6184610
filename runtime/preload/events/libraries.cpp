#include "runtime/preload/events/libraries.h"

#include <limits.h>
#include <link.h>
#include <stdlib.h>

#include "runtime/preload/core/elf_file.h"
#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/journal.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/newer_libc.h"
#include "runtime/preload/core/profile.h"
#include "runtime/preload/core/text.h"

namespace archmatrix::runtime {

ARCHMATRIX_NEXT(libc_dlerror, char*, dlerror);

namespace {

constinit long libraries_recorded_by = 0;

// The loader's name for a file may be relative, or lie under the emulator's root.
void record_library(const link_map* library) {
  const char* name = library == nullptr ? "" : library->l_name;
  char path[1024] = "";
  if (*name == '\0') {
    read_link("/proc/self/exe", path, sizeof(path));
  } else {
    const KernelFile file(name, O_RDONLY);
    char link[sizeof(kDescriptorFolder) + sizeof(NumberText)];
    stpcpy(stpcpy(link, kDescriptorFolder), NumberText::decimal(file.descriptor()).text());
    if (!file.is_open() || !read_link(link, path, sizeof(path))) {
      return;
    }
  }
  write_record(
      Record::kLoaded,
      {NumberText::hexadecimal(library == nullptr ? 0 : library->l_addr).text(), path, name});
}

template <typename Function>
void record_routine(const char* name, Function* function) {
  auto address = reinterpret_cast<unsigned long>(function);
#if defined(__powerpc64__) && _CALL_ELF != 2
  // A function pointer leads to a descriptor.
  address = *reinterpret_cast<const unsigned long*>(address);
#endif
  write_record(Record::kRoutine, {NumberText::hexadecimal(address).text(), name});
}

// dlsym's complaint has the same form as dlopen's, but is about something that did load.
bool is_about_loaded_object(const char* message) {
  const auto names_it = [](dl_phdr_info* object, size_t, void* text) {
    const char* name = *object->dlpi_name == '\0' ? program_invocation_name : object->dlpi_name;
    const char* rest = after_prefix(static_cast<const char*>(text), name);
    return static_cast<int>(rest != nullptr && after_prefix(rest, ": undefined symbol") != nullptr);
  };
  return dl_iterate_phdr(names_it, const_cast<char*>(message)) != 0;
}

char* take_load_error() {
  char* message = libc_dlerror();
  if (message != nullptr && *journal_path() != '\0' && !is_about_loaded_object(message)) {
    write_record(Record::kLoadError, {message});
  }
  return message;
}

}  // namespace

void record_libraries() {
  const long process = kernel_call(SYS_getpid);
  if (__atomic_exchange_n(&libraries_recorded_by, process, __ATOMIC_RELAXED) == process) {
    return;
  }
  // Not dl_iterate_phdr, whose lock a stopped thread may hold. A static program may have no list.
  const link_map* library = _r_debug.r_map;
  do {
    record_library(library);
  } while (library != nullptr && (library = library->l_next) != nullptr);
}

void record_library_at(void* address) {
  if (const link_map* module = module_at(address)) {
    record_library(module);
  }
}

void record_routines() {
  using Search = const char*(const char*, int);
  record_routine("strlen", strlen);
  record_routine("strnlen", strnlen);
  record_routine("strcmp", strcmp);
  record_routine("strncmp", strncmp);
  record_routine("strcpy", strcpy);
  record_routine<Search>("strchr", strchr);
  record_routine<Search>("strrchr", strrchr);
  record_routine<const void*(const void*, int, size_t)>("memchr", memchr);
  record_routine("memcmp", memcmp);
  record_routine("memcpy", memcpy);
  record_routine("memmove", memmove);
  record_routine("memset", memset);
}

bool has_lens_mark(const char* path) {
  if (!profile().is_lens || *journal_path() == '\0') {
    return false;
  }
  const KernelFile file(path, O_RDONLY);
  return ElfFile(file).has_mark(protocol::kMarkLensFlags);
}

void record_lens_libraries() {
  if (!profile().is_lens) {
    return;
  }
  for (const link_map* library = _r_debug.r_map; library != nullptr; library = library->l_next) {
    const char* name = library->l_name;
    char path[PATH_MAX];
    if (*name != '\0' && after_prefix(name, "/lib") == nullptr &&
        after_prefix(name, "/usr/lib") == nullptr &&
        !same_text(base_name(name), protocol::kRuntimeLibrary) && realpath(name, path) != nullptr) {
      write_record(Record::kLibrary,
                   {has_lens_mark(path) ? protocol::kTargetCode : protocol::kHostCode, path});
    }
  }
}

void record_ignored_load_error() {
  take_load_error();
}

// Not dlopen itself, which searches the run path of whoever calls it.
ARCHMATRIX_REPLACE(char*, dlerror) {
  return take_load_error();
}

}  // namespace archmatrix::runtime
