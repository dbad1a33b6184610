// What the runtime remembers about mappings, and must drop or carry along when they change.
#pragma once

#include "runtime/preload/core/page_size.h"

namespace archmatrix::runtime {

// The program has a new mapping at `range`, in place of anything that was there.
void note_new_mapping(Range range);

void forget_fork_advice(Range range);
void carry_fork_advice(uintptr_t from, Range to);
void forget_segments(Range range);

// Locks a new mapping if mlockall asked for that and the kernel was not told. Zero or EAGAIN.
int lock_if_future(Range range);

}  // namespace archmatrix::runtime
