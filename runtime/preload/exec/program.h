// Finds out what the kernel would run for an exec: follows `#!` lines to an ELF file, and says
// whose it is and how it was built.
#pragma once

#include "runtime/preload/core/elf_file.h"
#include "runtime/preload/exec/scratch.h"

namespace archmatrix::runtime {

struct Program {
  // Why the exec would fail natively, or zero.
  int error = 0;
  // The ELF file, and its arguments after any `#!` lines; there is at least one.
  const char* path = nullptr;
  char* const* arguments = nullptr;
  // A name of that file that outlives the exec and any chdir; null if it is deleted or in memory.
  const char* lasting_path = nullptr;
  Side side = Side::kNotProgram;
  unsigned machine = 0;
  // The dynamic loader that it names, or null.
  const char* loader = nullptr;
  bool has_runtime = false;
  bool has_fenced_stores = false;
};

// Why the kernel would refuse `path` before it reads any of it, or zero.
int exec_permission_error(const char* path);

Program examine_program(const char* path, char* const* arguments, Scratch& scratch);

}  // namespace archmatrix::runtime
