// Finds the caller of code that has no unwind table: from its prologue on MIPS, from the register
// windows on SPARC, and by searching the stack on ARM and RISC-V. An answer must lie just after a
// call.
#include "harness/unwind/unwind.h"

namespace archmatrix {
namespace {

constexpr Address kLongestFunction = 64 << 10;

struct MipsInstruction {
  static constexpr uint32_t kReturn = 0x03e00008;
  static constexpr uint32_t kFramePointer = 30;
  static constexpr uint32_t kReturnAddress = 31;

  uint32_t bits;

  int16_t immediate() const { return static_cast<int16_t>(bits); }
  // addiu or daddiu sp, sp, N
  int stack_change() const {
    return bits >> 16 == 0x27bd || bits >> 16 == 0x67bd ? immediate() : 0;
  }
  // sw or sd of that register, at N(sp)
  bool saves(uint32_t number) const {
    return bits >> 16 == (0xafa0 | number) || bits >> 16 == (0xffa0 | number);
  }
  // move s8, sp
  bool sets_frame_pointer() const { return (bits & ~0xfU) == 0x03a0f020; }
  // jal, bal or jalr
  bool is_call() const {
    return bits >> 26 == 3 || bits >> 16 == 0x0411 || (bits & 0xfc1ff83f) == 0xf809;
  }
};

// Whether the code returns from here without releasing any stack.
bool is_frameless_on_mips(const ThreadState& thread, Address counter) {
  for (Address address = counter; address < counter + kLongestFunction; address += 4) {
    const MipsInstruction instruction{thread.instruction_at(address)};
    if (instruction.stack_change() != 0 || instruction.is_call()) {
      return false;
    }
    if (instruction.bits == MipsInstruction::kReturn) {
      return MipsInstruction{thread.instruction_at(address + 4)}.stack_change() == 0;
    }
  }
  return false;
}

// The instruction that reserves the frame. A function that has called has saved its return address
// since then.
std::optional<Address> mips_prologue(const ThreadState& thread, const Frame& frame) {
  const std::optional<Symbol> function = thread.code().function_at(thread.instruction_of(frame));
  const Address limit = function ? function->start : frame.counter - kLongestFunction;
  bool may_begin = !frame.has_called;
  for (Address address = frame.counter - 4; address >= limit; address -= 4) {
    const MipsInstruction instruction{thread.instruction_at(address)};
    may_begin = may_begin || instruction.saves(MipsInstruction::kReturnAddress);
    if (may_begin && instruction.stack_change() < 0) {
      return address;
    }
  }
  return std::nullopt;
}

std::optional<Frame> mips_caller(const ThreadState& thread, const Frame& frame) {
  const std::optional<Address> prologue = frame.link && is_frameless_on_mips(thread, frame.counter)
                                              ? std::nullopt
                                              : mips_prologue(thread, frame);
  // Offsets from the caller's stack pointer.
  int depth = 0;
  std::map<uint32_t, int> slots;
  bool has_frame_pointer = false;
  for (Address address = prologue.value_or(frame.counter); address < frame.counter; address += 4) {
    const MipsInstruction instruction{thread.instruction_at(address)};
    // What is reserved once there is a frame pointer is alloca's.
    depth += has_frame_pointer ? 0 : std::min(instruction.stack_change(), 0);
    for (const uint32_t number :
         {MipsInstruction::kFramePointer, MipsInstruction::kReturnAddress}) {
      if (instruction.saves(number)) {
        slots.emplace(number, depth + instruction.immediate());
      }
    }
    has_frame_pointer = has_frame_pointer || instruction.sets_frame_pointer();
  }
  const Address bottom =
      has_frame_pointer ? frame.registers[MipsInstruction::kFramePointer] : frame.stack_pointer;
  Frame restored = frame;
  restored.registers[MipsInstruction::kReturnAddress] = frame.link.value_or(0);
  for (const auto& [number, offset] : slots) {
    restored.registers[number] = thread.stack_word(bottom - depth + offset).value_or(0);
  }
  const Address return_address = restored.registers[MipsInstruction::kReturnAddress];
  if (!MipsInstruction{thread.instruction_at(return_address - 8)}.is_call()) {
    return std::nullopt;
  }
  return thread.caller_of(restored, return_address, bottom - depth);
}

// A leaf works in its caller's window, and ends in `retl` rather than `ret` or `return`.
bool is_leaf_on_sparc(const ThreadState& thread, Address counter) {
  for (Address address = counter; address < counter + kLongestFunction; address += 4) {
    const uint32_t bits = thread.instruction_at(address);
    const bool is_save = (bits & 0xc1f80000) == 0x81e00000;
    const bool is_restore = (bits & 0xc1d80000) == 0x81c80000;  // `return` too
    if (bits == 0x81c3e008 || is_save || is_restore) {
      return !is_restore && (!is_save || address == counter);
    }
  }
  return false;
}

std::optional<Frame> sparc_caller(const ThreadState& thread, const Frame& frame) {
  constexpr size_t kOuts = 8;
  constexpr size_t kLocals = 16;
  constexpr size_t kIns = 24;
  Frame restored = frame;
  if (!frame.link || !is_leaf_on_sparc(thread, frame.counter)) {
    std::copy_n(&frame.registers[kIns], kOuts, &restored.registers[kOuts]);
    const Address window = frame.registers[kIns + 6] + (thread.word_size() == 8 ? 2047 : 0);
    for (size_t index = 0; index < kLocals; ++index) {
      restored.registers[kLocals + index] =
          thread.stack_word(window + index * thread.word_size()).value_or(0);
    }
  }
  const Address call = restored.registers[kOuts + 7];
  const uint32_t bits = thread.instruction_at(call);
  if (bits >> 30 != 1 && (bits & 0xfff80000) != 0x9fc00000) {
    return std::nullopt;
  }
  return thread.caller_of(restored, call, restored.registers[kOuts + 6]);
}

// A call through a bad pointer has gone no further than to leave its return address.
std::optional<Frame> caller_of_nowhere(const ThreadState& thread, const Frame& frame) {
  if (thread.machine() != EM_X86_64 && thread.machine() != EM_386) {
    return thread.caller_of(frame, frame.link.value_or(0), frame.stack_pointer);
  }
  return thread.caller_of(frame, thread.stack_word(frame.stack_pointer).value_or(0),
                          frame.stack_pointer + thread.word_size());
}

}  // namespace

std::optional<Frame> inferred_caller(const ThreadState& thread, const Frame& frame) {
  if (thread.code().locate(frame.counter).file == nullptr) {
    return caller_of_nowhere(thread, frame);
  }
  if (thread.is_sparc()) {
    return sparc_caller(thread, frame);
  }
  if (thread.machine() == EM_MIPS) {
    return mips_caller(thread, frame);
  }
  const bool is_searchable = thread.machine() == EM_ARM || thread.machine() == EM_RISCV;
  return is_searchable ? caller_on_stack(thread, frame) : std::nullopt;
}

}  // namespace archmatrix
