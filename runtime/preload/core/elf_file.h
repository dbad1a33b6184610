// Reads what starting a program needs from an ELF file of any word size and byte order.
#pragma once

#include <stdint.h>

#include "runtime/preload/core/kernel.h"
#include "runtime/protocol/profile.h"

namespace archmatrix::runtime {

enum class Side { kNotProgram, kHost, kTarget, kForeign };

class ElfFile {
 public:
  explicit ElfFile(const KernelFile& file);

  // Whose program or library this is. On a host target, nothing is kTarget.
  Side side() const;
  unsigned machine() const;
  // Writes the path of the dynamic loader to `buffer`. False if the program names none.
  bool read_loader(char* buffer, size_t size) const;
  bool has_mark(protocol::Mark mark) const;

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
  bool holds_mark(const Segment& notes, protocol::Mark mark) const;

  const KernelFile& file_;
  unsigned char header_[64] = {};
};

}  // namespace archmatrix::runtime
