#include "runtime/preload/core/profile.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/text.h"
#include "runtime/protocol/profile.h"
#include "runtime/protocol/variables.h"

namespace archmatrix::runtime {
namespace {

enum ProfileState : int { kProfileUnread, kProfileBeingRead, kProfileRead };

constinit int profile_state = kProfileUnread;
constinit Profile current_profile;
char profile_path[PATH_MAX];
char profile_text[32768];

size_t parse_count(const char* text) {
  size_t count = 0;
  for (; *text >= '0' && *text <= '9'; ++text) {
    count = count * 10 + (*text - '0');
  }
  return count;
}

// False if the line is an emulator argument that there is no room for.
bool parse_profile_line(const char* line, Profile& parsed, size_t& argument_count) {
  static constexpr struct {
    const char* key;
    const char* Profile::*field;
  } kTexts[] = {
      {protocol::kNameKey, &Profile::name},
      {protocol::kMachineKey, &Profile::machine},
      {protocol::kEmulatorKey, &Profile::emulator},
      {protocol::kCpuKey, &Profile::cpu},
      {protocol::kRootKey, &Profile::root},
      {protocol::kGuestRuntimeKey, &Profile::guest_runtime},
      {protocol::kHostRuntimeKey, &Profile::host_runtime},
      {protocol::kLauncherKey, &Profile::launcher},
  };
  for (const auto& [key, field] : kTexts) {
    if (const char* value = value_if_named(line, key)) {
      parsed.*field = value;
    }
  }
  if (const char* size = value_if_named(line, protocol::kPageSizeKey)) {
    parsed.page_size = parse_count(size);
  } else if (const char* bits = value_if_named(line, protocol::kAddressBitsKey)) {
    parsed.address_bits = parse_count(bits);
  } else if (value_if_named(line, protocol::kLensKey) != nullptr) {
    parsed.is_lens = true;
  } else if (const char* argument = value_if_named(line, protocol::kEmulatorArgumentKey)) {
    if (argument_count == Profile::kMostEmulatorArguments) {
      return false;
    }
    parsed.emulator_arguments[argument_count++] = argument;
  }
  return true;
}

bool read_profile(const char* path) {
  const KernelFile file(path, O_RDONLY);
  if (!file.is_open()) {
    return false;
  }
  current_profile = Profile{};
  const size_t size = file.read(profile_text, sizeof(profile_text));
  errno = EINVAL;
  if (size == 0 || size == sizeof(profile_text)) {
    return false;
  }
  profile_text[size] = '\0';
  size_t argument_count = 0;
  for (char* line = profile_text; line < profile_text + size;) {
    char* end = strchrnul(line, '\n');
    *end = '\0';
    if (!parse_profile_line(line, current_profile, argument_count)) {
      current_profile = Profile{};
      return false;
    }
    line = end + 1;
  }
  // The kernel has opened the path, so it fits.
  memcpy(profile_path, path, strlen(path) + 1);
  current_profile.path = profile_path;
  return true;
}

void read_profile_once() {
  int expected = kProfileUnread;
  if (__atomic_compare_exchange_n(&profile_state, &expected, kProfileBeingRead, false,
                                  __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)) {
    const KeepErrno keep_errno;
    const char* path = find_variable(environ, protocol::kProfileVariable);
    if (path != nullptr && *path != '\0') {
      read_profile(path);
    }
    __atomic_store_n(&profile_state, kProfileRead, __ATOMIC_RELEASE);
  }
  while (__atomic_load_n(&profile_state, __ATOMIC_ACQUIRE) != kProfileRead) {
    kernel_call(SYS_sched_yield);
  }
}

}  // namespace

const Profile& profile() {
  if (__atomic_load_n(&profile_state, __ATOMIC_ACQUIRE) != kProfileRead && environ != nullptr) {
    read_profile_once();
  }
  return current_profile;
}

bool load_profile(const char* path) {
  profile_state = kProfileRead;
  return read_profile(path);
}

bool is_guest() {
#ifdef ARCHMATRIX_HOST
  return false;
#else
  return profile().is_emulated();
#endif
}

bool has_target_memory() {
  return profile().is_active() && (is_guest() || !profile().is_emulated() ||
                                   same_text(program_invocation_short_name, "getconf"));
}

}  // namespace archmatrix::runtime
