#include "harness/unwind/code_file.h"

#include <cxxabi.h>
#include <dwarf.h>

#include "harness/support/error.h"

namespace archmatrix {
namespace {

int find_no_debug_file(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*,
                       GElf_Word, char**) {
  return -1;
}

const Dwfl_Callbacks kCallbacks{nullptr, find_no_debug_file, dwfl_offline_section_address, nullptr};

std::string without_parameters(const std::string& name) {
  int depth = 0;
  for (size_t place = name.rfind(')'); place < name.size(); --place) {
    depth += name[place] == ')' ? 1 : name[place] == '(' ? -1 : 0;
    if (depth == 0) {
      return name.substr(0, place);
    }
  }
  return name;
}

std::string readable_name(const std::string& symbol) {
  // GCC's copies of a function end in .cold, .isra.0 and the like.
  const Strings parts = words(symbol, ".@");
  if (parts.empty() || !parts[0].starts_with("_Z")) {
    return parts.empty() ? "" : parts[0];
  }
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(parts[0].c_str(), nullptr, nullptr, nullptr), std::free);
  return plain ? replace_all(without_parameters(plain.get()), "(anonymous namespace)::", "")
               : parts[0];
}

std::string text_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
  return text == nullptr ? "" : text;
}

Dwarf_Word number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

// Adds the inlined calls that hold the address, innermost first.
bool find_inlined(Dwarf_Die& scope, Address address, std::vector<Dwarf_Die>& calls) {
  Dwarf_Die child;
  for (int end = dwarf_child(&scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    if (dwarf_haspc(&child, address) > 0) {
      find_inlined(child, address, calls);
      if (dwarf_tag(&child) == DW_TAG_inlined_subroutine) {
        calls.push_back(child);
      }
      return true;
    }
    // A lambda's code is described inside the function that defines it.
    if (find_inlined(child, address, calls)) {
      return true;
    }
  }
  return false;
}

std::vector<std::pair<Elf_Scn*, GElf_Shdr>> sections_of_type(Elf* elf, unsigned type) {
  std::vector<std::pair<Elf_Scn*, GElf_Shdr>> sections;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    if (GElf_Shdr header; gelf_getshdr(section, &header) != nullptr && header.sh_type == type) {
      sections.emplace_back(section, header);
    }
  }
  return sections;
}

// Clang writes no index of the units' addresses.
std::optional<Dwarf_Die> unit_holding(Dwarf* dwarf, Address address) {
  Dwarf_Die entry;
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &entry, nullptr) == 0;) {
    if (dwarf_haspc(&entry, address) > 0) {
      return entry;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<uint64_t> WordFormat::read(std::string_view bytes, uint64_t offset,
                                         size_t width) const {
  if (offset > bytes.size() || width > bytes.size() - offset) {
    return std::nullopt;
  }
  uint64_t number = 0;
  for (size_t index = 0; index < width; ++index) {
    const char byte = bytes[offset + (is_big_endian ? index : width - 1 - index)];
    number = number << 8 | static_cast<unsigned char>(byte);
  }
  return number;
}

CodeFile::CodeFile(const fs::path& path) : path_(path), bytes_(read_file(path)) {
  read_headers();
  dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
  exception_tables_.reset(dwarf_getcfi_elf(elf_.get()));
  session_.reset(dwfl_begin(&kCallbacks));
  module_ = dwfl_report_elf(session_.get(), path.c_str(), path.c_str(), -1, 0, true);
  dwfl_report_end(session_.get(), nullptr, nullptr);
}

void CodeFile::read_headers() {
  elf_version(EV_CURRENT);
  elf_.reset(elf_memory(bytes_.data(), bytes_.size()));
  GElf_Ehdr header;
  if (gelf_getehdr(elf_.get(), &header) == nullptr) {
    throw Error("{} is not an ELF file", path_.string());
  }
  machine_ = header.e_machine;
  format_ = {header.e_ident[EI_CLASS] == ELFCLASS64 ? size_t{8} : size_t{4},
             header.e_ident[EI_DATA] == ELFDATA2MSB};
  GElf_Phdr segment;
  for (int index = 0; gelf_getphdr(elf_.get(), index, &segment) != nullptr; ++index) {
    segments_.push_back(segment);
  }
  if (machine_ == EM_MIPS) {
    // libdw reads no unwind table of a machine that it does not know. RISC-V's defaults are
    // harmless.
    bytes_[offsetof(Elf32_Ehdr, e_machine) + (format_.is_big_endian ? 1 : 0)] =
        static_cast<char>(EM_RISCV);
    elf_.reset(elf_memory(bytes_.data(), bytes_.size()));
  }
}

std::optional<uint64_t> CodeFile::code_at(Address address, size_t width) const {
  for (const GElf_Phdr& segment : segments_) {
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
        address - segment.p_vaddr < segment.p_filesz) {
      return format_.read(bytes_, address - segment.p_vaddr + segment.p_offset, width);
    }
  }
  return std::nullopt;
}

std::optional<Symbol> CodeFile::symbol_at(Address address) const {
  // A Thumb function's symbol is odd, which puts its first instruction in the function before it.
  address |= machine_ == EM_ARM ? 1 : 0;
  GElf_Off offset = 0;
  GElf_Sym symbol;
  const char* name =
      dwfl_module_addrinfo(module_, address, &offset, &symbol, nullptr, nullptr, nullptr);
  // In a stripped library, the nearest symbol is often another function's.
  if (name == nullptr || offset >= symbol.st_size) {
    return std::nullopt;
  }
  return Symbol{readable_name(name), address - offset};
}

std::string CodeFile::import_at(Address slot) const {
  for (const auto& [section, header] : sections_of_type(elf_.get(), SHT_REL)) {
    GElf_Rel relocation;
    for (int index = 0; gelf_getrel(elf_getdata(section, nullptr), index, &relocation); ++index) {
      if (relocation.r_offset != slot) {
        continue;
      }
      Elf_Scn* symbols = elf_getscn(elf_.get(), header.sh_link);
      GElf_Shdr symbols_header;
      GElf_Sym symbol;
      if (gelf_getshdr(symbols, &symbols_header) != nullptr &&
          gelf_getsym(elf_getdata(symbols, nullptr), GELF_R_SYM(relocation.r_info), &symbol)) {
        const char* name = elf_strptr(elf_.get(), symbols_header.sh_link, symbol.st_name);
        return name == nullptr ? "" : readable_name(name);
      }
    }
  }
  return "";
}

std::optional<Address> CodeFile::table_start_before(Address address) const {
  constexpr uint64_t kHeaderSize = 12;
  constexpr uint64_t kEntrySize = 8;
  std::optional<Address> found;
  for (const GElf_Phdr& index : segments_) {
    for (uint64_t entry = kHeaderSize; index.p_type == PT_GNU_EH_FRAME && entry < index.p_filesz;
         entry += kEntrySize) {
      const uint64_t distance = format_.read(bytes_, index.p_offset + entry, 4).value_or(0);
      const Address start = index.p_vaddr + static_cast<int32_t>(distance);
      if (start > address) {
        break;
      }
      found = start;
    }
  }
  return found;
}

const std::vector<SourcePlace>& CodeFile::places_at(Address address) {
  const auto [entry, is_new] = places_.try_emplace(address);
  if (is_new) {
    entry->second = find_places(address);
  }
  return entry->second;
}

std::vector<SourcePlace> CodeFile::find_places(Address address) const {
  const std::optional<Symbol> symbol = symbol_at(address);
  std::vector<SourcePlace> places(1);
  if (std::optional<Dwarf_Die> unit = unit_holding(dwarf_.get(), address)) {
    const fs::path folder = text_of(*unit, DW_AT_comp_dir);
    const auto whole = [&](const char* file) {
      return file == nullptr ? fs::path() : (folder / file).lexically_normal();
    };
    Dwarf_Line* line = dwarf_getsrc_die(&*unit, address);
    places[0].file = whole(dwarf_linesrc(line, nullptr, nullptr));
    dwarf_lineno(line, &places[0].line);
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(&*unit, &files, nullptr);
    std::vector<Dwarf_Die> calls;
    find_inlined(*unit, address, calls);
    for (Dwarf_Die& call : calls) {
      const std::string linked = text_of(call, DW_AT_linkage_name);
      places.back().function = linked.empty() ? text_of(call, DW_AT_name) : readable_name(linked);
      places.push_back(
          {"", whole(dwarf_filesrc(files, number_of(call, DW_AT_call_file), nullptr, nullptr)),
           static_cast<int>(number_of(call, DW_AT_call_line))});
    }
  }
  places.back().function = symbol ? symbol->name : "";
  return places;
}

UnwindRow CodeFile::unwind_row(Address address) const {
  for (Dwarf_CFI* tables : {exception_tables_.get(), dwarf_getcfi(dwarf_.get())}) {
    if (Dwarf_Frame* row = nullptr; dwarf_cfi_addrframe(tables, address, &row) == 0) {
      return {row, std::free};
    }
  }
  return {nullptr, std::free};
}

Strings CodeFile::dynamic_texts(int tag) const {
  Strings texts;
  for (const auto& [section, header] : sections_of_type(elf_.get(), SHT_DYNAMIC)) {
    GElf_Dyn entry;
    for (int index = 0; gelf_getdyn(elf_getdata(section, nullptr), index, &entry); ++index) {
      if (entry.d_tag == tag) {
        const char* text = elf_strptr(elf_.get(), header.sh_link, entry.d_un.d_val);
        texts.emplace_back(text == nullptr ? "" : text);
      }
    }
  }
  return texts;
}

std::vector<fs::path> CodeFile::run_path() const {
  std::vector<fs::path> folders;
  for (const int tag : {DT_RUNPATH, DT_RPATH}) {
    for (const std::string& folder : words(join(dynamic_texts(tag), ":"), ":")) {
      folders.emplace_back(replace_all(folder, "$ORIGIN", path_.parent_path()));
    }
  }
  return folders;
}

CodeFile* CodeFiles::open(const fs::path& path) {
  const auto [entry, is_new] = files_.try_emplace(path);
  try {
    if (is_new) {
      entry->second = std::make_unique<CodeFile>(path);
    }
  } catch (const Error&) {
    // Its frames are shown as addresses.
  }
  return entry->second.get();
}

}  // namespace archmatrix
