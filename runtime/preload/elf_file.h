// Reads what starting a program needs from an ELF file of any word size and byte order.
#pragma once

#include <stdint.h>

#include "runtime/preload/kernel.h"

namespace archmatrix::runtime {

// The owner and the types of the ELF notes that say how a program was built.
inline constexpr char kNoteOwner[] = "archmatrix";
enum Mark : uint32_t { kMarkRuntimeLinkedIn = 1, kMarkFencedStores = 2, kMarkLensFlags = 3 };

// A mark as it lies in a note section.
struct MarkNote {
  constexpr explicit MarkNote(Mark mark) : type(mark) {
    for (size_t index = 0; index < sizeof(kNoteOwner); ++index) {
      owner[index] = kNoteOwner[index];
    }
  }

  uint32_t owner_size = sizeof(kNoteOwner);
  uint32_t description_size = 0;
  uint32_t type;
  char owner[12] = {};
};

enum class Side { kNotProgram, kHost, kTarget, kForeign };

class ElfFile {
 public:
  explicit ElfFile(const KernelFile& file);

  // Whose program or library this is. On a host target, nothing is kTarget.
  Side side() const;
  unsigned machine() const;
  // Writes the path of the dynamic loader to `buffer`. False if the program names none.
  bool read_loader(char* buffer, size_t size) const;
  bool has_mark(Mark mark) const;

 private:
  struct Segment {
    uint64_t type;
    long offset;
    long size;
    long alignment;
  };

  bool is_program() const;
  bool is_wide() const;
  bool has_architecture_of(const char* path) const;
  uint64_t decode(const unsigned char* bytes, size_t width) const;
  unsigned segment_count() const;
  Segment segment(unsigned index) const;
  bool holds_mark(const Segment& notes, Mark mark) const;

  const KernelFile& file_;
  unsigned char header_[64] = {};
};

}  // namespace archmatrix::runtime
