#include "runtime/preload/pages/mapping_list.h"

#include <fcntl.h>
#include <sys/mman.h>

namespace archmatrix::runtime {

MappingList::MappingList(Range wanted) : wanted_(wanted), file_("/proc/self/maps", O_RDONLY) {}

// A line reads "start-end rwxp offset major:minor inode path".
bool MappingList::next(ListedMapping& mapping) {
  do {
    mapping.range.start = next_hexadecimal();
    mapping.range.end = next_hexadecimal();
    mapping.protection = next_character() == 'r' ? PROT_READ : 0;
    mapping.protection |= next_character() == 'w' ? PROT_WRITE : 0;
    mapping.protection |= next_character() == 'x' ? PROT_EXEC : 0;
    mapping.is_shared = next_character() == 's';
    next_character();
    next_hexadecimal();
    mapping.has_file = next_hexadecimal() != 0;
    mapping.has_file |= next_hexadecimal() != 0;
    char character = next_character();
    while (character != '\n' && character != '\0') {
      character = next_character();
    }
    if (character == '\0' || mapping.range.start >= wanted_.end) {
      return false;
    }
  } while (mapping.range.end <= wanted_.start);
  return true;
}

char MappingList::next_character() {
  if (position_ == filled_) {
    filled_ = file_.read(buffer_, sizeof(buffer_));
    position_ = 0;
  }
  return position_ < filled_ ? buffer_[position_++] : '\0';
}

uint64_t MappingList::next_hexadecimal() {
  for (uint64_t number = 0;;) {
    const char digit = next_character();
    if (digit >= '0' && digit <= '9') {
      number = number * 16 + (digit - '0');
    } else if (digit >= 'a' && digit <= 'f') {
      number = number * 16 + (digit - 'a' + 10);
    } else {
      return number;
    }
  }
}

ListedMapping listed_mapping_at(uintptr_t address) {
  ListedMapping mapping;
  return MappingList(Range::sized(address, 1)).next(mapping) ? mapping : ListedMapping{};
}

}  // namespace archmatrix::runtime
