#include <csignal>

#include "harness/execute/local_executor.h"
#include "harness/testing/fakes.h"

namespace archmatrix {
namespace {

bool is_emulators(const RunRecord& run) {
  return !emulation_fault(run.process, run.journal).empty();
}

TEST(EmulationFault, IsASignalThatNobodyAnnouncedOrQemusOwnComplaint) {
  const std::string start = "start|1|target|/w/a";
  EXPECT_TRUE(is_emulators(killed(SIGSEGV, "", {start})));
  EXPECT_TRUE(is_emulators(exited(1, "qemu: fatal: Trap 0x06\n")));
  EXPECT_FALSE(is_emulators(exited(0, "qemu: fatal: Trap 0x06\n")));
  EXPECT_FALSE(is_emulators(killed(SIGSEGV, "", {start, "crash|1|SIGSEGV|1|0x0|1"})));
  EXPECT_FALSE(is_emulators(killed(SIGSEGV, "qemu: uncaught target signal 11", {start})));
  EXPECT_FALSE(is_emulators(killed(SIGSEGV, "", {"start|1|host|/bin/sh"})));
  EXPECT_FALSE(is_emulators(killed(SIGTERM, "", {start})));
}

TEST(EmulationFault, IsAlsoAProgramThatTheHostsValgrindWasToRun) {
  const std::string valgrind = "start|1|host|/usr/bin/valgrind.bin";
  EXPECT_TRUE(is_emulators(exited(126, "", {"start|2|target|/w/set-up", valgrind})));
  EXPECT_FALSE(is_emulators(exited(1, "", {valgrind, "start|2|target|/w/a"})));
}

}  // namespace
}  // namespace archmatrix
