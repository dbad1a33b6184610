#include "runtime/preload/core/elf_file.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>

#include "runtime/preload/core/profile.h"

// A field of the ELF structure at `bytes`, in this file's word size and byte order.
#define ARCHMATRIX_ELF_FIELD(bytes, Type, field)                                            \
  (is_wide() ? decode((bytes) + offsetof(Elf64_##Type, field), sizeof(Elf64_##Type::field)) \
             : decode((bytes) + offsetof(Elf32_##Type, field), sizeof(Elf32_##Type::field)))

namespace archmatrix::runtime {

ElfFile::ElfFile(const KernelFile& file) : file_(file) {
  if (file.read_at(0, header_, sizeof(header_)) != sizeof(header_)) {
    header_[0] = 0;
  }
}

bool ElfFile::is_wide() const {
  return header_[EI_CLASS] == ELFCLASS64;
}

uint64_t ElfFile::decode(const unsigned char* bytes, size_t width) const {
  uint64_t value = 0;
  for (size_t index = 0; index < width; ++index) {
    value = value << 8 | bytes[header_[EI_DATA] == ELFDATA2MSB ? index : width - 1 - index];
  }
  return value;
}

bool ElfFile::is_program() const {
  const uint64_t type = ARCHMATRIX_ELF_FIELD(header_, Ehdr, e_type);
  return memcmp(header_, ELFMAG, SELFMAG) == 0 && header_[EI_VERSION] == EV_CURRENT &&
         (type == ET_EXEC || type == ET_DYN) && segment_count() > 0;
}

unsigned ElfFile::machine() const {
  const unsigned machine = ARCHMATRIX_ELF_FIELD(header_, Ehdr, e_machine);
  return machine == EM_SPARC32PLUS ? EM_SPARC : machine;
}

bool ElfFile::has_architecture_of(const char* path) const {
  const KernelFile other_file(path, O_RDONLY);
  const ElfFile other(other_file);
  return other.is_program() && machine() == other.machine() && is_wide() == other.is_wide() &&
         header_[EI_DATA] == other.header_[EI_DATA];
}

Side ElfFile::side() const {
  if (!is_program()) {
    return Side::kNotProgram;
  }
  if (profile().is_emulated() && has_architecture_of(profile().guest_runtime)) {
    return Side::kTarget;
  }
  return has_architecture_of(profile().host_runtime) ? Side::kHost : Side::kForeign;
}

unsigned ElfFile::segment_count() const {
  return ARCHMATRIX_ELF_FIELD(header_, Ehdr, e_phnum);
}

ElfFile::Segment ElfFile::segment(unsigned index) const {
  unsigned char bytes[sizeof(Elf64_Phdr)] = {};
  const size_t size = is_wide() ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
  const uint64_t offset = ARCHMATRIX_ELF_FIELD(header_, Ehdr, e_phoff) + index * size;
  file_.read_at(static_cast<long>(offset), bytes, size);
  return {ARCHMATRIX_ELF_FIELD(bytes, Phdr, p_type),
          static_cast<long>(ARCHMATRIX_ELF_FIELD(bytes, Phdr, p_offset)),
          static_cast<long>(ARCHMATRIX_ELF_FIELD(bytes, Phdr, p_filesz)),
          ARCHMATRIX_ELF_FIELD(bytes, Phdr, p_align) == 8 ? 8 : 4};
}

bool ElfFile::read_loader(char* buffer, size_t size) const {
  for (unsigned index = 0; index < segment_count(); ++index) {
    const Segment loader = segment(index);
    if (loader.type == PT_INTERP) {
      buffer[file_.read_at(loader.offset, buffer, size - 1)] = '\0';
      return true;
    }
  }
  return false;
}

bool ElfFile::holds_mark(const Segment& notes, protocol::Mark mark) const {
  const auto padded = [&notes](uint64_t size) {
    return (size + notes.alignment - 1) & -static_cast<uint64_t>(notes.alignment);
  };
  unsigned char note[sizeof(Elf32_Nhdr) + sizeof(protocol::kNoteOwner)];
  for (uint64_t done = 0; done < static_cast<uint64_t>(notes.size);) {
    if (file_.read_at(static_cast<long>(notes.offset + done), note, sizeof(note)) != sizeof(note)) {
      break;
    }
    if (ARCHMATRIX_ELF_FIELD(note, Nhdr, n_type) == mark &&
        memcmp(note + sizeof(Elf32_Nhdr), protocol::kNoteOwner, sizeof(protocol::kNoteOwner)) ==
            0) {
      return true;
    }
    done += padded(sizeof(Elf32_Nhdr) + ARCHMATRIX_ELF_FIELD(note, Nhdr, n_namesz)) +
            padded(ARCHMATRIX_ELF_FIELD(note, Nhdr, n_descsz));
  }
  return false;
}

bool ElfFile::has_mark(protocol::Mark mark) const {
  for (unsigned index = 0; index < segment_count(); ++index) {
    const Segment notes = segment(index);
    if (notes.type == PT_NOTE && holds_mark(notes, mark)) {
      return true;
    }
  }
  return false;
}

}  // namespace archmatrix::runtime
