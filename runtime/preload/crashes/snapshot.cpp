#include "runtime/preload/crashes/snapshot.h"

#include <stdio.h>
#include <ucontext.h>
#include <unistd.h>

#include "runtime/preload/core/journal.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/text.h"
#include "runtime/preload/events/libraries.h"

namespace archmatrix::runtime {
namespace {

constexpr unsigned long kStackPiece = 4096;
constexpr unsigned long kMostStackBytes = 512 * 1024;
// Leaf functions keep things below the stack pointer.
constexpr unsigned long kRedZone = 512;

struct Snapshot {
  unsigned long words[protocol::kSnapshotWords] = {};

  template <typename Register>
  void copy(const Register* registers, int count, int first = 0) {
    for (int index = 0; index < count; ++index) {
      words[protocol::kSnapshotRegisters + first + index] =
          static_cast<unsigned long>(registers[index]);
    }
  }

  // The last two are register numbers; a negative one is none.
  void locate(unsigned long counter, int stack_pointer, int link = -1) {
    words[protocol::kSnapshotCounter] = counter;
    words[protocol::kSnapshotStackPointer] = words[protocol::kSnapshotRegisters + stack_pointer];
    words[protocol::kSnapshotLink] = link < 0 ? 0 : words[protocol::kSnapshotRegisters + link];
  }
};

Snapshot interrupted_state([[maybe_unused]] const siginfo_t* information, const void* context) {
  [[maybe_unused]] const auto& machine = static_cast<const ucontext_t*>(context)->uc_mcontext;
  Snapshot state;
#if defined(__x86_64__)
  int number = 0;
  for (const int index : {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP}) {
    state.copy(machine.gregs + index, 1, number++);
  }
  state.copy(machine.gregs + REG_R8, 8, number);
  state.locate(machine.gregs[REG_RIP], 7);
#elif defined(__i386__)
  for (int number = 0; number < 8; ++number) {
    state.copy(machine.gregs + REG_EAX - number, 1, number);
  }
  state.locate(machine.gregs[REG_EIP], 4);
#elif defined(__powerpc__)
#ifdef __powerpc64__
  const auto* registers = machine.gp_regs;
#else
  const auto* registers = machine.uc_regs->gregs;
#endif
  state.copy(registers, 32);
  state.locate(registers[32], 1);
  state.words[protocol::kSnapshotLink] = registers[36];
#elif defined(__arm__)
  state.copy(&machine.arm_r0, 16);
  state.locate(machine.arm_pc, 13, 14);
#elif defined(__aarch64__)
  state.copy(machine.regs, 31);
  state.copy(&machine.sp, 1, 31);
  state.locate(machine.pc, 31, 30);
#elif defined(__mips__)
  state.copy(machine.gregs, 32);
  state.locate(static_cast<unsigned long>(machine.pc), 29, 31);
#elif defined(__s390x__)
  state.copy(machine.gregs, 16);
  state.locate(machine.psw.addr, 15, 14);
#elif defined(__riscv)
  state.copy(machine.__gregs, 32);
  state.locate(machine.__gregs[REG_PC], 2, 1);
#elif defined(__sparc__)
  // There is no ucontext here. The interrupted window lies before the siginfo and the other
  // registers after it; the outer windows reach the stack once they are flushed.
  __asm__ volatile("flushw" ::: "memory");
  const auto* after = reinterpret_cast<const unsigned long*>(information + 1);
  constexpr bool kIsWide = sizeof(long) == 8;
  state.copy(after + (kIsWide ? 0 : 4), 16);
  state.copy(reinterpret_cast<const unsigned long*>(information) - 24, 16, 16);
  state.locate(after[kIsWide ? 17 : 1], 14, 15);
#elif defined(__hppa__)
  state.copy(machine.sc_gr, 32);
  state.locate(machine.sc_iaoq[0] & ~3UL, 30, 2);
#endif
  return state;
}

// The kernel refuses to read what is not mapped. After an overflow, the first pieces are not.
void write_stack(const KernelFile& file, unsigned long start) {
  bool has_begun = false;
  for (unsigned long offset = 0; offset < kMostStackBytes; offset += kStackPiece) {
    if (kernel_call(SYS_write, file.descriptor(), static_cast<long>(start + offset), kStackPiece) ==
        kStackPiece) {
      has_begun = true;
    } else if (has_begun) {
      return;
    } else {
      kernel_call(SYS_lseek, file.descriptor(), kStackPiece, SEEK_CUR);
    }
  }
}

// To flush it would change the test's output.
void record_unflushed_output(const char* thread) {
  const long size = stdout->_IO_write_ptr - stdout->_IO_write_base;
  if (size > 0 && stdout->_fileno == STDOUT_FILENO) {
    const BesideJournal path(protocol::kUnflushedSuffix, thread);
    const KernelFile file(path.text(), O_WRONLY | O_CREAT | O_TRUNC);
    kernel_call(SYS_write, file.descriptor(), as_argument(stdout->_IO_write_base), size);
  }
}

}  // namespace

void record_stack(const siginfo_t* information, const void* context) {
  const NumberText thread = NumberText::decimal(kernel_call(SYS_gettid));
  const BesideJournal path(".", thread.text());
  const KernelFile file(path.text(), O_WRONLY | O_CREAT | O_TRUNC);
  if (!file.is_open()) {
    return;
  }
  Snapshot state = interrupted_state(information, context);
  const unsigned long start =
      (state.words[protocol::kSnapshotStackPointer] - kRedZone) & ~(kStackPiece - 1);
  state.words[protocol::kSnapshotStackStart] = start;
  kernel_call(SYS_write, file.descriptor(), as_argument(state.words), sizeof(state.words));
  write_stack(file, start);
  record_unflushed_output(thread.text());
  record_libraries();
  record_routines();
  write_record(Record::kStack, {thread.text()});
}

bool is_timed_out() {
  return BesideJournal(protocol::kTimeoutSuffix).exists();
}

}  // namespace archmatrix::runtime
