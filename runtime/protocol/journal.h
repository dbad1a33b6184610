// The journal, in which a test's processes tell the harness what happened, and the files beside it.
// A record is one line of tab-separated fields: its kind, the process id, and those listed here.
// docs/internals/runtime.md says when each is written.
#pragma once

namespace archmatrix::protocol {

enum class Record {
  kStart,          // kTargetCode or kHostCode, path, seconds, nanoseconds
  kLibrary,        // kTargetCode or kHostCode, path
  kUnstartable,    // path, reason
  kCrash,          // signal's name, si_code, address, thread
  kSharedName,     // type, name
  kCreated,        // type of object, name or id, inode
  kStack,          // thread
  kLoaded,         // bias, real path, the loader's name
  kRoutine,        // address, name
  kLoadError,      // message
  kFailedCall,     // return address, call, error, name, address, length, broken page rule
  kRank,           // number, perhaps kForkedRank
  kExit,           // status
  kEarlyExit,      // program
  kWorld,          // size
  kInterruptible,  // signal
  kOrdering,       // one of the kinds of evidence below, and its fields
  kRankEnd,        // rank, how it ended; from the ranks fixture
  kThread,         // thread, name; from the harness
};

struct RecordKind {
  const char* name;
  unsigned fewest_fields;
  int most_records;  // in one process, so that a flood of one kind cannot crowd out another
};

// In the order of Record. What was created must be removed again, so it gets the most room.
inline constexpr RecordKind kRecordKinds[] = {
    {"start", 2, 16},      {"library", 2, 256},   {"unstartable", 2, 64}, {"crash", 1, 16},
    {"claim", 2, 1024},    {"created", 2, 65536}, {"stack", 1, 256},      {"loaded", 2, 1024},
    {"routine", 2, 24},    {"unloaded", 1, 64},   {"failed", 3, 256},     {"rank", 1, 1},
    {"exit", 1, 1024},     {"early", 1, 1},       {"world", 1, 1},        {"interruptible", 1, 1},
    {"ordering", 2, 2048}, {"verdict", 2, 1024},  {"thread", 1, 256}};

constexpr const char* name_of(Record kind) {
  return kRecordKinds[static_cast<int>(kind)].name;
}

inline constexpr char kTargetCode[] = "target";
inline constexpr char kHostCode[] = "host";
inline constexpr char kForkedRank[] = "forked";

// The types of object.
inline constexpr char kPosixSegment[] = "shm";
inline constexpr char kPosixSemaphore[] = "sem";
inline constexpr char kSystemVSegment[] = "sysv-shm";
inline constexpr char kSystemVSemaphores[] = "sysv-sem";
inline constexpr char kSystemVQueue[] = "sysv-msg";

// The kinds of evidence about ordering. A site is the file and address of an operation, then those
// of its function's caller. An access is a thread, a value and a site.
inline constexpr char kOpportunities[] = "opportunities";  // count
inline constexpr char kStaleLoad[] = "stale";              // suspicion, the load, the missed store
inline constexpr char kSpuriousFailure[] = "spurious";     // site
inline constexpr char kUnchecked[] = "unchecked";          // reason
inline constexpr char kRace[] = "race";
inline constexpr char kDoubtedRace[] = "doubted";  // the code that the sanitizer cannot see into
inline constexpr char kRaceReport[] = "report";    // a piece of the sanitizer's text

// JOURNAL with this suffix and a thread's id holds what was still in the buffer of standard output.
inline constexpr char kUnflushedSuffix[] = ".out";
// While JOURNAL with this suffix exists, SIGXCPU makes a thread leave its snapshot and sleep.
inline constexpr char kTimeoutSuffix[] = ".timeout";
// If JOURNAL with this suffix is a socket, each exec sends "PID\tRANK\tPATH" there and reads a
// byte. kDebugThis starts the program for a debugger, under QEMU on the socket with kStubSuffix.
inline constexpr char kDebuggerSuffix[] = ".debug";
inline constexpr char kStubSuffix[] = ".stub";
inline constexpr char kDebugThis = 'y';
// If these are FIFOs, the program waits before main() and forks a child for each request. A request
// is the child's journal and its filter option; the reply is its exit status or its signal's name.
inline constexpr char kRequestsSuffix[] = ".requests";
inline constexpr char kRepliesSuffix[] = ".replies";
inline constexpr char kFilterOption[] = "--gtest_filter=";
// The last part of the path that the harness puts in GoogleTest's TEST_PREMATURE_EXIT_FILE.
inline constexpr char kRunningTestsFile[] = "archmatrix-running-tests";

// A thread's snapshot is the file JOURNAL.THREAD. It holds these words, in the target's own width
// and byte order, and then the stack.
enum SnapshotWord {
  kSnapshotCounter,
  kSnapshotLink,  // Where a leaf function returns to, on machines that keep that in a register.
  kSnapshotStackPointer,
  kSnapshotStackStart,  // The address of the first byte of stack in the file.
  kSnapshotRegisters,   // 32 of them, by their DWARF numbers.
  kSnapshotWords = kSnapshotRegisters + 32
};

}  // namespace archmatrix::protocol
