#include "runtime/ordering/blind_spots.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/newer_libc.h"
#include "runtime/preload/core/text.h"

namespace archmatrix::runtime {
namespace {

// What these synchronise, they synchronise through calls that both runtimes know.
constexpr const char* kKnownLibraries[] = {"ld-linux",      "linux-vdso",   "libc.so",
                                           "libgcc_s.so",   "libstdc++.so", "libatomic.so",
                                           "libarchmatrix", "libtsan.so",   "libubsan.so"};
constexpr char kAssembly[] = "hand-written assembly";
constexpr int kMostMarks = 256;

// One for each module with assembly; see toolchains/mark-assembly.
const volatile char* marks[kMostMarks];
constinit int mark_count = 0;
constinit unsigned long long surveyed_loads = 0;
char library_name[NAME_MAX + 1];
constinit const char* found = nullptr;

bool names_instrumentation(const ElfW(Dyn) * entry) {
  const char* names = nullptr;
  size_t size = 0;
  for (; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) {
      names = reinterpret_cast<const char*>(entry->d_un.d_ptr);
    } else if (entry->d_tag == DT_STRSZ) {
      size = entry->d_un.d_val;
    }
  }
  constexpr char kSymbol[] = "__tsan_init";
  return names != nullptr && memmem(names, size, kSymbol, sizeof kSymbol) != nullptr;
}

bool is_known(const char* path) {
  for (const char* known : kKnownLibraries) {
    if (after_prefix(base_name(path), known) != nullptr) {
      return true;
    }
  }
  return false;
}

// `lock cmpxchg` or `lock xadd`, with or without a REX prefix.
bool has_atomic_instruction(const unsigned char* code, size_t size) {
  for (size_t index = 0; index + 4 <= size; ++index) {
    if (code[index] == 0xF0) {
      const unsigned char* opcode = code + index + ((code[index + 1] & 0xF0) == 0x40 ? 2 : 1);
      if (opcode[0] == 0x0F && (opcode[1] == 0xB1 || opcode[1] == 0xC1)) {
        return true;
      }
    }
  }
  return false;
}

bool synchronises_unseen(const dl_phdr_info& module) {
  bool has_atomics = false;
  for (int index = 0; index < module.dlpi_phnum; ++index) {
    const ElfW(Phdr)& segment = module.dlpi_phdr[index];
    const uintptr_t start = module.dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_DYNAMIC &&
        names_instrumentation(reinterpret_cast<const ElfW(Dyn)*>(start))) {
      return false;
    }
    if (segment.p_type == PT_LOAD && (segment.p_flags & (PF_R | PF_X)) == (PF_R | PF_X)) {
      has_atomics = has_atomics || has_atomic_instruction(reinterpret_cast<unsigned char*>(start),
                                                          segment.p_filesz);
    }
  }
  return has_atomics;
}

// The loader's lock keeps two surveys apart.
int survey_module(dl_phdr_info* module, size_t /*size*/, void* is_first) {
  if (*static_cast<bool*>(is_first)) {
    *static_cast<bool*>(is_first) = false;
    const bool is_unchanged = module->dlpi_adds == surveyed_loads;
    surveyed_loads = module->dlpi_adds;
    return is_unchanged || blind_spot() != nullptr ? 1 : 0;
  }
  if (is_known(module->dlpi_name) || !synchronises_unseen(*module)) {
    return 0;
  }
  strncpy(library_name, base_name(module->dlpi_name), sizeof library_name - 1);
  __atomic_store_n(&found, &library_name[0], __ATOMIC_RELEASE);
  return 1;
}

// The program's calls to libc then pass us by.
[[gnu::constructor]] void notice_foreign_program() {
  if (follows_libc()) {
    found = "a program that was built elsewhere";
  }
}

}  // namespace

void survey_libraries() {
  bool is_first = true;
  dl_iterate_phdr(survey_module, &is_first);
}

const char* blind_spot() {
  const int count = __atomic_load_n(&mark_count, __ATOMIC_ACQUIRE);
  for (int index = 0; index < count; ++index) {
    if (*__atomic_load_n(&marks[index], __ATOMIC_ACQUIRE) != 0) {
      return kAssembly;
    }
  }
  return __atomic_load_n(&found, __ATOMIC_ACQUIRE);
}

bool is_instrumented_code(const void* address) {
  const link_map* module = runtime::module_at(address);
  return module != nullptr && !is_known(module->l_name) && names_instrumentation(module->l_ld);
}

// A module with assembly calls these as it is loaded and unloaded, under the loader's lock. It sets
// `mark` when it first runs an instruction that may synchronise.
extern "C" [[gnu::visibility("default")]] void __archmatrix_watch_assembly(const char* mark) {
  if (mark_count == kMostMarks) {
    __atomic_store_n(&found, &kAssembly[0], __ATOMIC_RELEASE);
    return;
  }
  marks[mark_count] = mark;
  __atomic_store_n(&mark_count, mark_count + 1, __ATOMIC_RELEASE);
}

extern "C" [[gnu::visibility("default")]] void __archmatrix_unwatch_assembly(const char* mark) {
  static constexpr char kFinalMarks[] = {0, 1};
  for (int index = 0; index < mark_count; ++index) {
    if (marks[index] == mark) {
      __atomic_store_n(&marks[index], &kFinalMarks[*mark != 0 ? 1 : 0], __ATOMIC_RELEASE);
    }
  }
}

}  // namespace archmatrix::runtime
