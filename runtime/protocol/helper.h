// What the harness and archmatrix-helper, its small static program, say to each other.
#pragma once

namespace archmatrix::protocol {

// A supervisor reports on this socket how its command ended, and ends the survivors when the
// socket closes.
inline constexpr int kControlDescriptor = 3;
struct CommandEnd {
  int wait_status;
  bool has_survivors;
};

// On the core socket, the answer is one byte, and the core is free again when the connection
// closes. On the watch socket, the first byte is one of these.
//
// A compiler sends its folder, its variables and its command. The answer is what it printed last
// time, or an empty message; it then compiles, sends what it printed if it succeeded, and waits for
// the socket to close.
inline constexpr char kCompileRequest = 'c';
// The answer is a seccomp filter, for which the command sends back the listening descriptor.
inline constexpr char kWatchRequest = 'w';

// A compiler wrapper reads its instructions from the file of its own name plus this suffix. Each
// NUL-terminated entry opens with one of the letters below.
inline constexpr char kRecipeSuffix[] = ".recipe";
enum class RecipeEntry : char {
  kCommand = 'c',       // a word before the caller's arguments
  kDefault = 'd',       // one that is dropped if the command fails with it
  kAlways = 'a',        // a word after them
  kLinking = 'l',       // a word after them when linking
  kProgram = 'p',       // a word after them when linking a program
  kLensMark = 'm',      // one when linking, unless an object lacks the lens's flags
  kDynamic = 'y',       // a word after them when linking dynamically
  kStatic = 's',        // a word after them when linking statically
  kBeforeStatic = 'b',  // a shell command to run first when linking statically
  kPrecompiled = 'h',   // a folder for precompiled GoogleTest headers
  kExcluded = 'x',      // a word to leave out of them; these come before all that are conditional
  kEnvironment = 'e'    // NAME=VALUE
};

// A test's stand-in sends its number, folder and environment, each NUL-terminated. The answer is
// one of these letters, the exit code as one byte, then the output to print. No CTest property can
// turn an abnormal end into a pass.
inline constexpr char kNormalEnd = 'n';
inline constexpr char kAbnormalEnd = 'a';

}  // namespace archmatrix::protocol
