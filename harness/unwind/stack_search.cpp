// Where a function keeps its return address at the top of its frame, the place of that address on
// the stack gives the caller's stack pointer too.
#include <bit>

#include "harness/unwind/unwind.h"

namespace archmatrix {
namespace {

constexpr Address kIndirectCall = 0;

std::optional<Address> arm_call_target(const ThreadState& thread, Address return_address) {
  if (return_address % 2 == 0) {
    const uint32_t bits = thread.instruction_at(return_address - 4);
    const int32_t distance = static_cast<int32_t>(bits << 8) >> 6;
    if (bits >> 25 == 0x7d || (bits >> 24 & 0xf) == 0xb) {
      return thread.wrapped(return_address + 4 + distance + (bits >> 24 == 0xfb ? 2 : 0));
    }
    return (bits & 0x0ffffff0) == 0x012fff30 ? std::optional(kIndirectCall) : std::nullopt;
  }
  const Address next = return_address - 1;
  const uint32_t high = thread.instruction_at(next - 4, 2);
  const uint32_t low = thread.instruction_at(next - 2, 2);
  if ((high & 0xf800) == 0xf000 && (low & 0xc000) == 0xc000) {
    const uint32_t sign = high >> 10 & 1;
    const uint32_t bits = sign << 31 | (~(low >> 13 ^ sign) & 1) << 30 |
                          (~(low >> 11 ^ sign) & 1) << 29 | (high & 0x3ff) << 19 |
                          (low & 0x7ff) << 8;
    const Address target = thread.wrapped(next + (static_cast<int32_t>(bits) >> 7));
    return (low & 0x1000) != 0 ? target : target & ~Address{3};
  }
  return (low & 0xff87) == 0x4780 ? std::optional(kIndirectCall) : std::nullopt;
}

std::optional<Address> riscv_call_target(const ThreadState& thread, Address return_address) {
  const uint32_t bits = thread.instruction_at(return_address - 4);
  if ((bits & 0xfff) == 0x0ef) {
    const uint32_t shifted = (bits & 0x80000000) | (bits >> 12 & 0xff) << 23 |
                             (bits >> 20 & 1) << 22 | (bits >> 21 & 0x3ff) << 12;
    return return_address - 4 + (static_cast<int32_t>(shifted) >> 11);
  }
  const bool is_indirect = (bits & 0x7fff) == 0x0e7 || (bits >> 16 & 0xf07f) == 0x9002;
  return is_indirect ? std::optional(kIndirectCall) : std::nullopt;
}

// Where the call before this return address leads; nothing if there is no call.
std::optional<Address> call_target(const ThreadState& thread, Address return_address) {
  return thread.machine() == EM_ARM ? arm_call_target(thread, return_address)
                                    : riscv_call_target(thread, return_address);
}

// The function that a stub of the procedure linkage table leads to. It adds to the program counter
// in two or three steps, and jumps through that slot.
std::string arm_import_at(const ThreadState& thread, Address stub) {
  constexpr uint32_t kLeaveThumb = 0x4778;
  stub += thread.instruction_at(stub, 2) == kLeaveThumb ? 4 : 0;
  const auto [file, offset] = thread.code().locate(stub);
  Address slot = offset + 8;
  for (Address address = stub; file != nullptr; address += 4) {
    const uint32_t bits = thread.instruction_at(address);
    if (bits >> 12 == 0xe5bcf) {
      return file->import_at(thread.wrapped(slot + (bits & 0xfff)));
    }
    if (bits >> 12 != 0xe28fc && bits >> 12 != 0xe28cc) {
      break;
    }
    slot += std::rotr(bits & 0xff, static_cast<int>(bits >> 7 & 0x1e));
  }
  return "";
}

enum class Fit { kNone, kWithTailCalls, kExact };

// Whether each function from here outwards is one that the next could have called. The stack also
// holds the return addresses of calls that are over.
Fit chain_fit(const ThreadState& thread, Frame frame) {
  constexpr int kFramesToCheck = 6;
  const LoadedCode& code = thread.code();
  Fit fit = Fit::kExact;
  for (int step = 0; step < kFramesToCheck && code.has_unwind_table(frame.counter - 2); ++step) {
    if (is_outermost(thread, frame)) {
      break;
    }
    const std::optional<Frame> caller = caller_by_table(thread, frame);
    const std::optional<Address> target =
        caller ? call_target(thread, caller->counter) : std::nullopt;
    if (!target) {
      return Fit::kNone;
    }
    const std::optional<Symbol> function = code.function_at(frame.counter - 2);
    if (*target != kIndirectCall && function && *target != (function->start & ~Address{1})) {
      if (code.has_unwind_table(*target)) {
        fit = Fit::kWithTailCalls;
      } else if (code.locate(*target).file == code.locate(frame.counter).file) {
        // The call leaves this file through a stub, but the function is in it.
        return Fit::kNone;
      }
    }
    frame = *caller;
  }
  return fit;
}

}  // namespace

std::optional<Frame> caller_on_stack(const ThreadState& thread, const Frame& frame) {
  constexpr size_t kThumbFramePointer = 7;
  const Address word = thread.word_size();
  std::optional<Frame> runner_up;
  // Tries each stack pointer from `lowest` up.
  const auto attempt = [&](Address return_address, Address lowest, Address range) {
    const std::optional<Address> target = call_target(thread, return_address);
    const bool leads_here = target && thread.code().has_unwind_table(return_address - 2) &&
                            !thread.code().has_unwind_table(*target);
    for (Address pointer = lowest; leads_here && pointer <= lowest + range; pointer += word) {
      Frame caller = thread.caller_of(frame, return_address, pointer);
      if (thread.machine() == EM_ARM) {
        caller.callee = arm_import_at(thread, *target);
        caller.registers[kThumbFramePointer] = pointer;
      }
      const Fit fit = chain_fit(thread, caller);
      if (fit == Fit::kExact) {
        return std::optional(caller);
      }
      if (fit == Fit::kWithTailCalls && !runner_up) {
        runner_up = caller;
      }
    }
    return std::optional<Frame>();
  };
  // A leaf may have pushed registers, and a variadic function pushes arguments above its own.
  std::optional<Frame> found = attempt(frame.link.value_or(0), frame.stack_pointer, 64);
  for (Address slot = frame.stack_pointer;
       !found && thread.stack_word(slot) && !(runner_up && slot >= runner_up->stack_pointer);
       slot += word) {
    found = attempt(thread.stack_word(slot).value_or(0), slot + word,
                    (thread.machine() == EM_ARM ? 4 : 8) * word);
  }
  return found ? found : runner_up;
}

}  // namespace archmatrix
