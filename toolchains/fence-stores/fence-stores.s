// QEMU lets an aarch64 load-acquire pass an earlier store-release, which hardware never does, and
// so breaks correct seq_cst code. These macros put a full barrier after each store-release.
//
// Compile with -fno-jump-tables: the compiler sizes a table's entries from its own count of
// instructions, and one that the barriers have outgrown would jump to the wrong place.

// Each macro steps aside for a moment, to let the instruction of the same name through.
.macro archmatrix_fence_after instruction
  .macro \instruction operands:vararg
    .purgem \instruction
    \instruction \operands
    dmb ish
    archmatrix_fence_after \instruction
  .endm
.endm

.irp instruction, stlr, stlrb, stlrh, stlur, stlurb, stlurh
  archmatrix_fence_after \instruction
.endr

// The mark that lets a program use every core: kMarkFencedStores in runtime/protocol/profile.h.
.pushsection .note.archmatrix, "a", %note
  .balign 4
  .long 11, 0, 2
  .asciz "archmatrix"
  .balign 4
.popsection
