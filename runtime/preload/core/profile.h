// The target that this process runs on, read once from the file that ARCHMATRIX_PROFILE names.
// Safe to ask for at any time, also before any constructor; never allocates or changes errno.
#pragma once

#include <stddef.h>

namespace archmatrix::runtime {

// No text is null: a missing key is empty. Outside any target, everything is empty or zero.
struct Profile {
  static constexpr size_t kMostEmulatorArguments = 64;

  const char* path = "";
  const char* name = "";
  const char* machine = "";
  const char* emulator = "";
  const char* cpu = "";
  const char* emulator_arguments[kMostEmulatorArguments + 1] = {};  // Ends with a null.
  const char* root = "";
  const char* guest_runtime = "";
  const char* host_runtime = "";
  const char* launcher = "";
  size_t page_size = 0;
  unsigned address_bits = 0;
  // The target is the host with flags, and only what has their mark is its code.
  bool is_lens = false;

  bool is_active() const { return *path != '\0'; }
  bool is_emulated() const { return *emulator != '\0'; }
};

// Until libc has an environment (in a sanitizer's own start-up), this is the empty profile.
const Profile& profile();

// Makes the file at `path` this process's profile. False, with errno, if it cannot be used.
bool load_profile(const char* path);

// Whether this process runs under the emulator.
bool is_guest();

// Whether this process must experience the profile's page size and address bits: a guest, any
// process of a host target, or the host's `getconf`.
bool has_target_memory();

}  // namespace archmatrix::runtime
