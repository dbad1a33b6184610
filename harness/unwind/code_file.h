// A program or library of any target, read with elfutils: its code, symbols, source lines and
// unwind tables. Addresses are the file's own. Nothing is looked for outside the file.
#pragma once

#include <elfutils/libdwfl.h>

#include <map>
#include <memory>

#include "harness/support/files.h"
#include "harness/support/text.h"

namespace archmatrix {

using Address = uint64_t;

// How the target stores a word.
struct WordFormat {
  size_t size = 8;
  bool is_big_endian = false;

  // The number of `width` bytes at `offset`, if they are all there.
  std::optional<uint64_t> read(std::string_view bytes, uint64_t offset, size_t width) const;
};

struct SourcePlace {
  std::string function;  // demangled, without parameters; empty if unknown
  fs::path file = {};
  int line = 0;
};

struct Symbol {
  std::string name;
  Address start;
};

using UnwindRow = std::unique_ptr<Dwarf_Frame, decltype(&std::free)>;

class CodeFile {
 public:
  // Throws an Error if this is not an ELF file.
  explicit CodeFile(const fs::path& path);

  const fs::path& path() const { return path_; }
  int machine() const { return machine_; }
  WordFormat format() const { return format_; }

  bool holds_code(Address address) const { return code_at(address, 1).has_value(); }
  std::optional<uint64_t> code_at(Address address, size_t width) const;
  std::optional<Symbol> symbol_at(Address address) const;
  // The function whose address the loader puts in this slot; empty if none.
  std::string import_at(Address slot) const;
  // The start of the last function with an unwind table that begins at or before the address.
  std::optional<Address> table_start_before(Address address) const;
  // The functions that were inlined here, innermost first, and then the one that holds them.
  const std::vector<SourcePlace>& places_at(Address address);
  // Null where there is no table.
  UnwindRow unwind_row(Address address) const;
  // The folders that the linker recorded for its libraries.
  std::vector<fs::path> run_path() const;
  Strings needed_libraries() const { return dynamic_texts(DT_NEEDED); }

 private:
  Strings dynamic_texts(int tag) const;
  void read_headers();
  std::vector<SourcePlace> find_places(Address address) const;

  fs::path path_;
  std::string bytes_;
  int machine_ = 0;
  WordFormat format_;
  std::vector<GElf_Phdr> segments_;
  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
  std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_{nullptr, dwarf_end};
  std::unique_ptr<Dwarf_CFI, decltype(&dwarf_cfi_end)> exception_tables_{nullptr, dwarf_cfi_end};
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_{nullptr, dwfl_end};
  Dwfl_Module* module_ = nullptr;
  std::map<Address, std::vector<SourcePlace>> places_;
};

// Opens each file once.
class CodeFiles {
 public:
  // Null if the file is gone, or is not code.
  CodeFile* open(const fs::path& path);

 private:
  std::map<fs::path, std::unique_ptr<CodeFile>> files_;
};

}  // namespace archmatrix
