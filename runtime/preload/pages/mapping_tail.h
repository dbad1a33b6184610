// A file mapping can be read to the end of the page that holds the file's last byte. The machine
// underneath stops at the end of its own, smaller page; the rest is the tail. A tail that is needed
// is covered with zeros, and the file's mapping of it is parked until the file reaches that far.
#pragma once

#include "runtime/preload/core/page_size.h"

namespace archmatrix::runtime {

// Covers the tail that holds `address`. False if it is in none.
bool cover_file_tail(uintptr_t address);

// Covers the tail of a mapping's last page, if all of it lies beyond `asked_end`.
void cover_unasked_tail(uintptr_t asked_end, int protection);

// Puts the file's mapping back, in every tail in `range`.
void uncover_file_tails(Range range);

// The same, in the tails that their file has grown into or shrunk away from.
void uncover_outdated_tails();

void protect_file_tails(Range range, int protection);

// `range` is being unmapped or replaced.
void drop_file_tails(Range range);

}  // namespace archmatrix::runtime
