// On 32-bit sparc, QEMU stores the registers of a frame that a signal interrupts in the wrong
// place. A longjmp from the handler to that frame, which is how programs probe a guard page, would
// then load garbage. So each setjmp first stores its caller's registers where they belong.
#if defined(__sparc__) && !defined(__arch64__)

#include "runtime/preload/core/interpose.h"

#ifdef ARCHMATRIX_STATIC
#define ARCHMATRIX_JUMP_ENTRY(name) \
  ".weak __wrap_" #name "\n.type __wrap_" #name ", #function\n__wrap_" #name ":\n"
#else
#define ARCHMATRIX_JUMP_ENTRY(name) ".global " #name "\n.type " #name ", #function\n" #name ":\n"
#endif

// libc's function must find its caller's frame as it was, which takes a jump and not a call.
#define ARCHMATRIX_FLUSH_BEFORE(name)                             \
  ARCHMATRIX_NEXT(libc_##name, int, name, void*, int);            \
  extern "C" [[gnu::used]] void* archmatrix_find_##name() {       \
    int (*const function)(void*, int) = libc_##name;              \
    return reinterpret_cast<void*>(function);                     \
  }                                                               \
  __asm__(".pushsection .text\n.align 4\n" ARCHMATRIX_JUMP_ENTRY( \
      name) "save %sp, -96, %sp\n"                                \
            "ta 3\n"                                              \
            "call archmatrix_find_" #name                         \
            "\n"                                                  \
            "nop\n"                                               \
            "jmp %o0\n"                                           \
            "restore\n"                                           \
            ".popsection")

namespace archmatrix::runtime {

ARCHMATRIX_FLUSH_BEFORE(__sigsetjmp);
ARCHMATRIX_FLUSH_BEFORE(_setjmp);
ARCHMATRIX_FLUSH_BEFORE(setjmp);

}  // namespace archmatrix::runtime

#endif
