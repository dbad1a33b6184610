// Runs a command to its end and collects its output. Each command is started under a supervisor
// that ends every descendant, daemons included, when we let go of it or die.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>

#include "harness/support/files.h"
#include "harness/support/text.h"

namespace archmatrix {

using Environment = std::map<std::string, std::string>;
using Seconds = std::chrono::duration<double>;

Environment current_environment();
Environment parse_environment(const Strings& assignments);

// Identifies the machine, the user and the limits that a command would inherit.
const std::string& inherited_state();

std::string digest_of(const Environment& environment);
// Without what a shell or archmatrix itself changes from one command to the next.
Environment significant_environment(Environment environment);

struct Command {
  Strings arguments;
  fs::path folder = {};
  Environment environment = current_environment();
  std::optional<Seconds> timeout = {};
  // Past this, the middle of the output is dropped.
  size_t output_limit = size_t{1} << 30;
  // Off for a tool whose output is parsed: its warnings would get in the way.
  bool with_errors = true;
  std::function<void(const std::string&)> on_line = {};
  // Given the supervisor's id when time is up, while the command's processes still live.
  std::function<void(int)> on_timeout = {};
};

// "SEGV" for this machine's SIGSEGV; empty for a number that has no name.
std::string signal_name(int signal);

// The processes that a command left running. They end when this is destroyed.
class Survivors;

struct ProcessResult {
  int wait_status = 0;
  bool timed_out = false;
  bool truncated = false;
  std::string output;
  Seconds time{};
  Seconds silence{};  // from its last output to its end
  std::shared_ptr<Survivors> survivors;

  bool succeeded() const { return !timed_out && wait_status == 0; }
  // The signal that ended the command, or 0.
  int signal() const;
  // The exit status as a shell gives it.
  int exit_code() const;
  // "exit status 1", "SIGSEGV (Segmentation fault)".
  std::string describe() const;
};

// A command that is under way. It ends, with all its descendants, when this is destroyed.
class RunningCommand {
 public:
  explicit RunningCommand(const Command& command);

  // Collects output, within the limits of `command`, until it ends or times out, or until the
  // descriptor is readable, in which case the second result is true.
  std::pair<ProcessResult, bool> wait(const Command& command, int descriptor = -1);
  // Lets its processes live on for as long as the result does.
  std::shared_ptr<Survivors> release();

 private:
  std::shared_ptr<Survivors> tree_;
};

// Throws Interrupted, after ending the command, if the run is interrupted.
ProcessResult run(const Command& command);
// For commands that must work: the output, or an Error that opens with "cannot <purpose>".
std::string run_checked(const Command& command, std::string_view purpose);
// Runs a command on our own terminal and standard streams, and gives its exit status.
int run_attached(const Strings& arguments);
[[noreturn]] void replace_process(const Command& command);

}  // namespace archmatrix
