#include "harness/unwind/unwind.h"

#include <dwarf.h>

#include <span>

namespace archmatrix {
namespace {

constexpr size_t kMostFrames = 2048;

// One row of an unwind table, applied to a frame. libdw reads the row. libdwfl could also apply it,
// but elfutils 0.188 does not unwind MIPS, which two of the core targets are.
class RowReader {
 public:
  RowReader(const ThreadState& thread, const Frame& frame, Dwarf_Frame* row)
      : thread_(thread), frame_(frame), row_(row) {
    Dwarf_Op* steps = nullptr;
    size_t count = 0;
    if (dwarf_frame_cfa(row, &steps, &count) == 0) {
      base_ = evaluate({steps, count}).value_or(0);
    }
  }

  // The canonical frame address; 0 if it is unknown.
  Address base() const { return base_; }

  // What the register holds in the caller; `unsaved` if the row does not say.
  std::optional<Address> restore(int number, std::optional<Address> unsaved) const {
    Dwarf_Op room[3];
    Dwarf_Op* steps = nullptr;
    size_t count = 0;
    if (dwarf_frame_register(row_, number, room, &steps, &count) != 0 || count == 0) {
      return unsaved;
    }
    const std::optional<Address> result = evaluate({steps, count});
    const uint8_t last = steps[count - 1].atom;
    const bool is_value = last == DW_OP_stack_value || last == DW_OP_regx;
    return is_value || !result ? result : thread_.stack_word(*result);
  }

 private:
  std::optional<Address> register_plus(Dwarf_Word number, Dwarf_Word offset) const {
    if (number >= frame_.registers.size()) {
      return std::nullopt;
    }
    return frame_.registers[number] + offset;
  }

  // The few operations that compilers and signal frames use; any other has no answer.
  std::optional<Address> evaluate(std::span<const Dwarf_Op> steps) const {
    std::optional<Address> value;
    for (const Dwarf_Op& step : steps) {
      if (step.atom == DW_OP_call_frame_cfa) {
        value = base_;
      } else if (step.atom == DW_OP_bregx || step.atom == DW_OP_regx) {
        value = register_plus(step.number, step.atom == DW_OP_regx ? 0 : step.number2);
      } else if (step.atom >= DW_OP_breg0 && step.atom <= DW_OP_breg31) {
        value = register_plus(step.atom - DW_OP_breg0, step.number);
      } else if (step.atom == DW_OP_plus_uconst && value) {
        *value += step.number;
      } else if (step.atom == DW_OP_deref && value) {
        value = thread_.stack_word(*value);
      } else if (step.atom != DW_OP_stack_value) {
        return std::nullopt;
      }
    }
    return value;
  }

  const ThreadState& thread_;
  const Frame& frame_;
  Dwarf_Frame* row_;
  Address base_ = 0;
};

// How far the canonical frame address lies above the caller's stack pointer.
Address base_bias(int machine) {
  return machine == EM_SPARCV9 ? 2047 : machine == EM_S390 ? 160 : 0;
}

}  // namespace

bool is_outermost(const ThreadState& thread, const Frame& frame) {
  const std::optional<Symbol> function = thread.code().function_at(thread.instruction_of(frame));
  return function &&
         (function->name == "main" || function->name.ends_with("::start_with_spare_stack"));
}

std::optional<Frame> caller_by_table(const ThreadState& thread, const Frame& frame) {
  const auto [file, offset] = thread.code().locate(thread.instruction_of(frame));
  const UnwindRow row = file->unwind_row(offset);
  bool is_signal_frame = false;
  const int return_column = dwarf_frame_info(row.get(), nullptr, nullptr, &is_signal_frame);
  const RowReader reader(thread, frame, row.get());
  const std::optional<Address> return_address = reader.restore(return_column, frame.link);
  const Address base = reader.base();
  if (base == 0 || !return_address) {
    return std::nullopt;
  }
  Frame restored = frame;
  for (size_t number = 0; number < frame.registers.size(); ++number) {
    restored.registers[number] =
        reader.restore(static_cast<int>(number), frame.registers[number]).value_or(0);
  }
  Frame caller = thread.caller_of(restored, *return_address, base - base_bias(thread.machine()));
  caller.has_called = !is_signal_frame;
  return caller;
}

std::vector<Frame> unwind(const ThreadState& thread) {
  std::vector<Frame> frames{thread.innermost()};
  while (frames.size() < kMostFrames && !is_outermost(thread, frames.back()) &&
         thread.machine() != EM_PARISC) {
    const Frame& frame = frames.back();
    const bool has_table = thread.code().has_unwind_table(thread.instruction_of(frame));
    std::optional<Frame> caller =
        has_table ? caller_by_table(thread, frame) : inferred_caller(thread, frame);
    if (!caller || thread.code().locate(thread.instruction_of(*caller)).file == nullptr ||
        (caller->stack_pointer == frame.stack_pointer && frame.has_called && !thread.is_sparc()) ||
        (caller->stack_pointer == frame.stack_pointer && caller->counter == frame.counter)) {
      break;
    }
    caller->is_inferred = caller->is_inferred || !has_table;
    frames.push_back(*caller);
  }
  return frames;
}

}  // namespace archmatrix
