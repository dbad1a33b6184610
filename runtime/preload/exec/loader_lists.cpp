#include "runtime/preload/exec/loader_lists.h"

#include <dirent.h>
#include <fcntl.h>

#include "runtime/preload/core/profile.h"
#include "runtime/preload/core/text.h"

namespace archmatrix::runtime {
namespace {

template <typename Predicate>
const char* keep_entries(const char* list, const char* separators, Scratch& scratch,
                         Predicate keep) {
  if (list == nullptr) {
    return "";
  }
  char* rest = scratch.join({list});
  char* kept = scratch.take<char>(strlen(list) + 2);
  char* end = kept;
  while (const char* entry = strsep(&rest, separators)) {
    if (keep(entry)) {
      end = stpcpy(stpcpy(end, ":"), entry);
    }
  }
  return end == kept ? kept : kept + 1;
}

Side side_of_library(const char* path, int folder = AT_FDCWD) {
  const KernelFile file(path, O_RDONLY | O_NONBLOCK, folder);
  return ElfFile(file).side();
}

// The side of the first library that can be found in the folder.
Side side_of_folder(const char* path, char* buffer, long size) {
  const KernelFile folder(path, O_RDONLY | O_DIRECTORY);
  long filled = 0;
  while ((filled = kernel_call(SYS_getdents64, folder.descriptor(), as_argument(buffer), size)) >
         0) {
    for (long done = 0; done < filled;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer + done);
      done += entry->d_reclen;
      if (strstr(entry->d_name, ".so") == nullptr) {
        continue;
      }
      const Side side = side_of_library(entry->d_name, folder.descriptor());
      if (side != Side::kNotProgram) {
        return side;
      }
    }
  }
  return Side::kNotProgram;
}

Side opposite_side(Side side) {
  return side == Side::kHost ? Side::kTarget : Side::kHost;
}

}  // namespace

const char* preloads_without_runtime(const char* list, Scratch& scratch) {
  return keep_entries(list, ": ", scratch, [](const char* entry) {
    return !same_text(base_name(entry), base_name(profile().host_runtime));
  });
}

const char* preloads_for(Side side, const char* list, Scratch& scratch) {
  list = preloads_without_runtime(list, scratch);
  if (!profile().is_emulated()) {
    return list;
  }
  return keep_entries(list, ":", scratch, [side](const char* entry) {
    // A bare name is meant for the programs under test.
    return strchr(entry, '/') == nullptr ? side == Side::kTarget
                                         : side_of_library(entry) != opposite_side(side);
  });
}

const char* library_path_for(Side side, const char* list, Scratch& scratch) {
  constexpr long kBufferSize = 4096;
  char* buffer = scratch.take<char>(kBufferSize);
  return keep_entries(list, ":;", scratch, [side, buffer](const char* entry) {
    return !profile().is_emulated() ||
           side_of_folder(*entry == '\0' ? "." : entry, buffer, kBufferSize) != opposite_side(side);
  });
}

}  // namespace archmatrix::runtime
