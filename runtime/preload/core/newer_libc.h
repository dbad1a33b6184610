// What glibc has gained since 2.28. The host's runtime is built once for every version, so each of
// these is looked for when it is loaded.
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif

namespace archmatrix::runtime {

namespace newer {

// The start of struct dl_find_object, and room for the rest.
struct FoundObject {
  unsigned long long flags;
  void* start;
  void* end;
  link_map* map;
  unsigned long long rest[12];
};

#if __GLIBC_PREREQ(2, 35)
#define ARCHMATRIX_IF_PRESENT
#else
#define ARCHMATRIX_IF_PRESENT [[gnu::weak, gnu::visibility("default")]]
#endif

ARCHMATRIX_IF_PRESENT int find_object(const void* address,
                                      FoundObject* found) __asm__("_dl_find_object");
ARCHMATRIX_IF_PRESENT const char* error_name(int error) __asm__("strerrorname_np");
ARCHMATRIX_IF_PRESENT void close_from(int first) __asm__("closefrom");
ARCHMATRIX_IF_PRESENT extern char is_single_threaded __asm__("__libc_single_threaded");

template <typename Symbol>
bool is_present(Symbol* symbol) {
  return symbol != nullptr;
}

}  // namespace newer

// The loaded file that holds the address, or null. Only with an older libc does it take a lock.
inline const link_map* module_at(const void* address) {
  if (newer::FoundObject found; newer::is_present(&newer::find_object)) {
    return newer::find_object(address, &found) == 0 ? found.map : nullptr;
  }
  void* map = nullptr;
#if !__GLIBC_PREREQ(2, 35)
  Dl_info unused;
  dladdr1(address, &unused, &map, RTLD_DL_LINKMAP);
#endif
  return static_cast<const link_map*>(map);
}

// Such as "EPERM"; null if it is not known.
inline const char* name_of_error(int error) {
  return newer::is_present(&newer::error_name) ? newer::error_name(error) : nullptr;
}

inline bool is_surely_single_threaded() {
  return newer::is_present(&newer::is_single_threaded) && newer::is_single_threaded != 0;
}

}  // namespace archmatrix::runtime
