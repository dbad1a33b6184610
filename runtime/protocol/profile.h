// How the harness describes a target to the launcher and the runtime: a file of KEY=VALUE lines,
// and notes in the programs that it builds.
#pragma once

#include <stdint.h>

namespace archmatrix::protocol {

inline constexpr char kNameKey[] = "name";
inline constexpr char kMachineKey[] = "machine";
inline constexpr char kPageSizeKey[] = "page_size";
inline constexpr char kAddressBitsKey[] = "address_bits";
inline constexpr char kLensKey[] = "lens";
inline constexpr char kLauncherKey[] = "launcher";
inline constexpr char kHostRuntimeKey[] = "host_runtime";
// These are there only for a target that runs under an emulator. The last may be repeated.
inline constexpr char kEmulatorKey[] = "emulator";
inline constexpr char kCpuKey[] = "cpu";
inline constexpr char kRootKey[] = "root";
inline constexpr char kGuestRuntimeKey[] = "guest_runtime";
inline constexpr char kEmulatorArgumentKey[] = "emulator_argument";

inline constexpr char kRuntimeLibrary[] = "libarchmatrix-runtime.so";
inline constexpr char kUnprivilegedOption[] = "--unprivileged";

// The owner and the types of the ELF notes that say how a program was built.
inline constexpr char kNoteOwner[] = "archmatrix";
enum Mark : uint32_t { kMarkRuntimeLinkedIn = 1, kMarkFencedStores = 2, kMarkLensFlags = 3 };

// A mark as it lies in a note section.
struct MarkNote {
  constexpr explicit MarkNote(Mark mark) : type(mark) {
    for (unsigned index = 0; index < sizeof(kNoteOwner); ++index) {
      owner[index] = kNoteOwner[index];
    }
  }

  uint32_t owner_size = sizeof(kNoteOwner);
  uint32_t description_size = 0;
  uint32_t type;
  char owner[12] = {};
};

}  // namespace archmatrix::protocol
