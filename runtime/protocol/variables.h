// The environment variables through which the harness speaks to the runtime, its helper, the
// fixtures and the build glue.
#pragma once

namespace archmatrix::protocol {

// The file that describes the target; see profile.h. An empty value takes a command out of it.
inline constexpr char kProfileVariable[] = "ARCHMATRIX_PROFILE";
// The file to which a test's processes append their records; see journal.h.
inline constexpr char kJournalVariable[] = "ARCHMATRIX_JOURNAL";
// If "1", a bind to every interface binds to loopback alone.
inline constexpr char kLoopbackVariable[] = "ARCHMATRIX_LOOPBACK";

// On a target that checks memory ordering: its model, the run's seed, and whether the run is a
// control with x86's ordering.
inline constexpr char kMemoryModelVariable[] = "ARCHMATRIX_MEMORY_MODEL";
inline constexpr char kSeedVariable[] = "ARCHMATRIX_SEED";
inline constexpr char kStrongVariable[] = "ARCHMATRIX_STRONG";

// The target's name, and the path of the archmatrix program.
inline constexpr char kTargetVariable[] = "ARCHMATRIX_TARGET";
inline constexpr char kCommandVariable[] = "ARCHMATRIX_COMMAND";
// Followed by a name in capitals: why the target has that limit, or lacks that package.
inline constexpr char kLimitPrefix[] = "ARCHMATRIX_LIMIT_";
inline constexpr char kMissingPrefix[] = "ARCHMATRIX_MISSING_";
// The ranks fixture runs this rank in the test's own process, as QEMU's stub cannot follow a fork.
inline constexpr char kDebugRankVariable[] = "ARCHMATRIX_DEBUG_RANK";

// The sockets on which a compiler asks for a core, and reaches the watcher; see helper.h.
inline constexpr char kCoreSocketVariable[] = "ARCHMATRIX_CORE_SOCKET";
inline constexpr char kWatchSocketVariable[] = "ARCHMATRIX_WATCH_SOCKET";

}  // namespace archmatrix::protocol
