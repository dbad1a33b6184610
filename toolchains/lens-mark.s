# The ELF note by which the runtime knows that a program was built with a lens's flags.
.section .note.archmatrix, "a", %note
.balign 4
.long 11, 0, 3
.asciz "archmatrix"
.balign 4

.section .note.GNU-stack, "", %progbits
