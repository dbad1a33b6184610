#include "harness/unwind/thread_state.h"

#include "harness/support/error.h"
#include "runtime/protocol/journal.h"

namespace archmatrix {
namespace {

size_t stack_register(int machine) {
  static const std::map<int, size_t> numbers{
      {EM_X86_64, 7},   {EM_386, 4},   {EM_PPC, 1},   {EM_PPC64, 1}, {EM_ARM, 13},
      {EM_AARCH64, 31}, {EM_MIPS, 29}, {EM_S390, 15}, {EM_RISCV, 2}, {EM_PARISC, 30}};
  constexpr size_t kSparc = 14;
  return numbers.contains(machine) ? numbers.at(machine) : kSparc;
}

}  // namespace

Address call_distance(int machine) {
  // A MIPS call is followed by a delay slot, which may come from another line. SPARC keeps the
  // address of the call itself. On ARM the lowest bit stands for Thumb code.
  static const std::map<int, Address> distances{
      {EM_MIPS, 8}, {EM_SPARCV9, 0}, {EM_SPARC32PLUS, 0}, {EM_ARM, 2}, {EM_PARISC, 8}};
  return distances.contains(machine) ? distances.at(machine) : 1;
}

LoadedCode::LoadedCode(const Process& process, CodeFiles& files) : process_(process) {
  // A later library may lie where an unloaded one did.
  for (auto loaded = process.files.rbegin(); loaded != process.files.rend(); ++loaded) {
    if (CodeFile* file = files.open(loaded->path)) {
      files_.emplace_back(loaded->bias, file);
    }
  }
}

CodeAddress LoadedCode::locate(Address address) const {
  for (const auto& [bias, file] : files_) {
    if (file->holds_code(address - bias)) {
      return {file, address - bias};
    }
  }
  return {nullptr, address};
}

bool LoadedCode::has_unwind_table(Address address) const {
  const auto [file, offset] = locate(address);
  return file != nullptr && file->unwind_row(offset);
}

std::optional<Symbol> LoadedCode::function_at(Address address) const {
  const auto [file, offset] = locate(address);
  if (file == nullptr) {
    return std::nullopt;
  }
  const Address bias = address - offset;
  if (std::optional<Symbol> symbol = file->symbol_at(offset)) {
    symbol->start += bias;
    return symbol;
  }
  const std::optional<Address> start = file->table_start_before(offset);
  if (start && has_unwind_table(address) && process_.routines.contains(*start + bias)) {
    return Symbol{process_.routines.at(*start + bias), *start + bias};
  }
  return std::nullopt;
}

ThreadState::ThreadState(const LoadedCode& code, const fs::path& snapshot)
    : code_(code), stack_(read_file(snapshot)) {
  using namespace protocol;
  if (code.any_file() == nullptr ||
      stack_.size() < kSnapshotWords * code.any_file()->format().size) {
    throw Error("the snapshot {} is incomplete", snapshot.string());
  }
  machine_ = code.any_file()->machine();
  format_ = code.any_file()->format();
  const auto word = [&](size_t index) {
    return format_.read(stack_, index * format_.size, format_.size).value_or(0);
  };
  innermost_ = {word(kSnapshotCounter), word(kSnapshotStackPointer), {}, word(kSnapshotLink)};
  for (size_t number = 0; number < innermost_.registers.size(); ++number) {
    innermost_.registers[number] = word(kSnapshotRegisters + number);
  }
  stack_start_ = word(kSnapshotStackStart);
  stack_.erase(0, kSnapshotWords * format_.size);
}

bool ThreadState::is_sparc() const {
  return machine_ == EM_SPARCV9 || machine_ == EM_SPARC32PLUS || machine_ == EM_SPARC;
}

std::optional<Address> ThreadState::stack_word(Address address) const {
  return format_.read(stack_, wrapped(address) - stack_start_, format_.size);
}

uint32_t ThreadState::instruction_at(Address address, size_t width) const {
  const auto [file, offset] = code_.locate(address);
  return file == nullptr ? 0 : static_cast<uint32_t>(file->code_at(offset, width).value_or(0));
}

Address ThreadState::wrapped(Address address) const {
  return format_.size == 4 ? static_cast<uint32_t>(address) : address;
}

Address ThreadState::instruction_of(const Frame& frame) const {
  return frame.counter - (frame.has_called ? call_distance(machine_) : 0);
}

Frame ThreadState::caller_of(const Frame& callee, Address return_address,
                             Address stack_pointer) const {
  Frame caller{return_address, wrapped(stack_pointer), callee.registers, {},
               true,           callee.is_inferred};
  caller.registers[stack_register(machine_)] = caller.stack_pointer;
  return caller;
}

bool ThreadState::is_beyond_stack(Address address) const {
  constexpr Address kLargestProbe = 64 << 10;
  constexpr Address kLargestFrame = 64 << 20;
  const Address pointer = innermost_.stack_pointer;
  // What the runtime could not read is blank in the snapshot.
  const size_t first_used = stack_.find_first_not_of('\0');
  const Address end =
      first_used == stack_.npos ? pointer + kLargestFrame : stack_start_ + first_used;
  return machine_ != EM_PARISC && address + kLargestProbe >= pointer && address < end;
}

}  // namespace archmatrix
