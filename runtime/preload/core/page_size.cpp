#include "runtime/preload/core/page_size.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/profile.h"

namespace archmatrix::runtime {
namespace {

// Not from sysinfo(), whose figures QEMU cuts to a 32-bit guest's word. Zero if unknown.
long count_memory_pages(const char* key) {
  const KeepErrno keep_errno;
  char text[128] = {};
  KernelFile("/proc/meminfo", O_RDONLY).read(text, sizeof(text) - 1);
  const char* line = strstr(text, key);
  const uint64_t kilobytes = line == nullptr ? 0 : strtoull(line + strlen(key), nullptr, 10);
  return static_cast<long>(kilobytes * 1024 / page_size());
}

}  // namespace

ARCHMATRIX_INTERPOSE(int, getpagesize) {
  return static_cast<int>(page_size());
}

// SHMLBA expands to this name.
ARCHMATRIX_REPLACE(int, __getpagesize) {
  return static_cast<int>(page_size());
}

ARCHMATRIX_INTERPOSE(unsigned long, getauxval, unsigned long type) {
  return type == AT_PAGESZ ? page_size() : next_getauxval(type);
}

ARCHMATRIX_INTERPOSE(long, get_phys_pages) {
  const long pages = has_mapping_rules() ? count_memory_pages("MemTotal:") : 0;
  return pages != 0 ? pages : next_get_phys_pages();
}

ARCHMATRIX_INTERPOSE(long, get_avphys_pages) {
  const long pages = has_mapping_rules() ? count_memory_pages("MemFree:") : 0;
  return pages != 0 ? pages : next_get_avphys_pages();
}

ARCHMATRIX_INTERPOSE(long, sysconf, int name) {
  switch (name) {
    case _SC_PAGESIZE:
      return static_cast<long>(page_size());
    case _SC_PHYS_PAGES:
      return interposed_get_phys_pages();
    case _SC_AVPHYS_PAGES:
      return interposed_get_avphys_pages();
    default:
      return next_sysconf(name);
  }
}

// Through memalign, so that the block comes from whichever allocator will free it.
ARCHMATRIX_REPLACE(void*, valloc, size_t size) {
  return memalign(page_size(), size);
}

ARCHMATRIX_REPLACE(void*, pvalloc, size_t size) {
  const size_t whole = round_up(size, page_size());
  if (whole < size) {
    errno = ENOMEM;
    return nullptr;
  }
  return memalign(page_size(), whole);
}

size_t page_size() {
  const size_t real = real_page_size();
  return profile().page_size > real && has_target_memory() ? profile().page_size : real;
}

size_t real_page_size() {
  return next_getpagesize();
}

size_t host_page_size() {
  // QEMU does not say. No host has smaller pages, and smaller steps are harmless.
  constexpr size_t kSmallestPage = 4096;
  return is_guest() ? kSmallestPage : real_page_size();
}

bool has_mapping_rules() {
  return is_guest() || has_larger_pages();
}

}  // namespace archmatrix::runtime
