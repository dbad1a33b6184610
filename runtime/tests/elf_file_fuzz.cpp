// The runtime reads the headers of whatever a test tries to execute.
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/preload/core/elf_file.h"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  using namespace archmatrix;
  const runtime::KernelFile file(memfd_create("program", 0));
  if (write(file.descriptor(), bytes, size) != static_cast<ssize_t>(size)) {
    return 0;
  }
  const runtime::ElfFile elf(file);
  char loader[64];
  elf.side();
  elf.read_loader(loader, sizeof loader);
  elf.has_mark(protocol::kMarkLensFlags);
  return 0;
}
