#include "harness/explain/crash.h"

#include <fmt/core.h>

#include <csignal>

namespace archmatrix {
namespace {

constexpr Address kNullRegion = 64 << 10;

std::string bad_access(const Crash& crash, const ThreadState* thread) {
  if (thread != nullptr && crash.address == thread->innermost().counter) {
    return crash.address == 0 ? "a call through a null pointer" : "a jump to what is not code";
  }
  if (crash.address < kNullRegion) {
    // IBM Z reports the page of a fault, and not its address.
    const bool is_rounded = thread != nullptr && thread->machine() == EM_S390;
    return crash.address != 0 ? fmt::format("null + {}", crash.address)
           : is_rounded       ? "null, or just above it"
                              : "null";
  }
  if (thread != nullptr && thread->is_beyond_stack(crash.address)) {
    return "stack overflow";
  }
  return crash.code == SEGV_ACCERR ? "memory that forbids this access" : "nothing is mapped there";
}

std::string misalignment(Address address) {
  if (address % 8 == 0) {
    return address % 16 == 0 ? "misaligned" : "misaligned: not a multiple of 16";
  }
  return fmt::format("misaligned: not a multiple of 8{}", address % 2 != 0   ? ", 4 or 2"
                                                          : address % 4 != 0 ? " or 4"
                                                                             : "");
}

std::string meaning(const Crash& crash) {
  static const std::map<std::string, std::string> meanings{
      {"SIGABRT", "the program aborted"},
      {"SIGILL", "an illegal instruction, or a trap that the compiler put there"},
      {"SIGTRAP", "a trap instruction"},
      {"SIGFPE", "an arithmetic fault"},
      {"SIGSYS", "a forbidden system call"},
      {"SIGXCPU", "over the limit on processor time"},
      {"SIGXFSZ", "over the limit on file size"}};
  if (crash.signal == "SIGFPE" && crash.code == FPE_INTDIV) {
    return "integer division by zero, or its overflow";
  }
  if (crash.code == SI_KERNEL && (crash.signal == "SIGSEGV" || crash.signal == "SIGBUS")) {
    return "a wild pointer, or a misaligned vector";
  }
  return meanings.contains(crash.signal) ? meanings.at(crash.signal)
                                         : "sent or raised again by a program";
}

}  // namespace

std::string describe_crash(const Crash& crash, const ThreadState* thread) {
  const bool has_address = crash.code > 0 && crash.code != SI_KERNEL;
  if (has_address && crash.signal == "SIGSEGV") {
    return fmt::format("SIGSEGV at {:#x} ({})", crash.address, bad_access(crash, thread));
  }
  if (has_address && crash.signal == "SIGBUS") {
    return fmt::format(
        "SIGBUS at {:#x} ({})", crash.address,
        crash.code == BUS_ADRALN ? misalignment(crash.address) : "past the end of a mapped file");
  }
  return fmt::format("{} ({})", crash.signal, meaning(crash));
}

}  // namespace archmatrix
