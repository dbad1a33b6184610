// Debian's MPICH and Open MPI, run from a private sysroot: `mpicc`, `mpiexec` and their kin are the
// target's own, and a job stays on this machine, in shared memory and on loopback.
#pragma once

#include "harness/toolchain/toolchain.h"

namespace archmatrix {

// The packages, and those that hold the launchers of any MPI among them.
Strings with_mpi_launchers(Strings packages);

// Scripts for the toolchain's bin/, under Debian's names. None if the sysroot holds no MPI.
GeneratedFiles mpi_commands(const fs::path& sysroot);

// Also for programs that call MPI_Init with no launcher.
void add_mpi_environment(const fs::path& sysroot, Environment& environment);

}  // namespace archmatrix
