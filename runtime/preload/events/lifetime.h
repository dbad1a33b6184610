// Journals a process's start, which rank it is, and how it exits.
#pragma once

#include <initializer_list>

#include "runtime/preload/core/text.h"

namespace archmatrix::runtime {

// The rank that an MPI launcher gives to a program with this environment; empty if none.
inline const char* launched_rank(const char* const* environment) {
  for (const char* name : {"PMIX_RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK"}) {
    if (const char* rank = find_variable(environment, name)) {
      return rank;
    }
  }
  return "";
}

// Called at start-up, and again in a forked case.
void announce_start();
// Called once, at start-up.
void watch_for_exit();
// Whether an MPI launcher started this process.
bool is_launched_rank();

}  // namespace archmatrix::runtime
