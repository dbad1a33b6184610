// One MPI's launcher starts another's program as many worlds of one rank, all of which succeed. So
// each launched rank is asked, before it finishes, how large its world is.
#include <dlfcn.h>
#include <unistd.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/journal.h"
#include "runtime/preload/core/text.h"
#include "runtime/preload/events/lifetime.h"

#ifndef ARCHMATRIX_STATIC

namespace archmatrix::runtime {
namespace {

// A program may have loaded MPI for one library alone, which is then the caller.
void* find_mpi_symbol(const char* name, const void* caller) {
  void* symbol = dlsym(RTLD_NEXT, name);
  Dl_info library;
  if (symbol == nullptr && dladdr(caller, &library) != 0) {
    void* handle = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    symbol = handle == nullptr ? nullptr : dlsym(handle, name);
  }
  return symbol;
}

// Zero for an MPI whose name for the world we do not know.
int world_size(const void* caller) {
  constexpr int kWorldOfMpich = 0x44000000;
  void* ask = find_mpi_symbol("PMPI_Comm_size", caller);
  int size = 0;
  if (ask == nullptr) {
    return size;
  }
  if (find_mpi_symbol("ompi_mpi_comm_world", caller) != nullptr) {
    // The program may hold the copy of it that is in use.
    void* world = dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world");
    reinterpret_cast<int (*)(void*, int*)>(ask)(
        world != nullptr ? world : find_mpi_symbol("ompi_mpi_comm_world", caller), &size);
  } else if (find_mpi_symbol("MPIR_Dup_fn", caller) != nullptr) {
    reinterpret_cast<int (*)(int, int*)>(ask)(kWorldOfMpich, &size);
  }
  return size;
}

}  // namespace

ARCHMATRIX_REPLACE(int, MPI_Finalize) {
  const void* caller = __builtin_return_address(0);
  if (*journal_path() != '\0' && is_launched_rank()) {
    write_record(Record::kWorld, {NumberText::decimal(world_size(caller)).text()});
  }
  void* finalize = find_mpi_symbol("MPI_Finalize", caller);
  return finalize == nullptr ? 0 : reinterpret_cast<int (*)()>(finalize)();
}

}  // namespace archmatrix::runtime

#endif
