// A test's LD_PRELOAD and LD_LIBRARY_PATH pass through both host and target programs. A loader
// complains about the other side's libraries, and stops at one of the other byte order, so each
// loader is shown only the entries that it can use.
#pragma once

#include "runtime/preload/core/elf_file.h"
#include "runtime/preload/exec/scratch.h"

namespace archmatrix::runtime {

inline constexpr char kPreloadVariable[] = "LD_PRELOAD";
inline constexpr char kLibraryPathVariable[] = "LD_LIBRARY_PATH";

// `list` without any copy of the runtime. A null list is empty, here and below.
const char* preloads_without_runtime(const char* list, Scratch& scratch);

const char* preloads_for(Side side, const char* list, Scratch& scratch);

const char* library_path_for(Side side, const char* list, Scratch& scratch);

}  // namespace archmatrix::runtime
