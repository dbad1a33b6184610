// One column of the matrix: a machine's traits, the compiler that builds for it, and how its
// programs run.
#pragma once

#include <map>

#include "harness/debian/catalogue.h"

namespace archmatrix {

struct Traits {
  std::string byte_order;  // "big" or "little"
  std::string char_sign;   // "signed" or "unsigned"
  int word_bits = 0;
  int page_size = 0;
  int atomic_bits = 64;         // the widest lock-free atomic, up to 64
  int address_bits = 0;         // 0: whatever the emulator gives
  bool high_addresses = false;  // above bit 47
  bool strict_alignment = false;
  bool fused_multiply_add = false;
  bool stack_grows_up = false;
  bool weak_memory = false;  // a missing barrier can show here
};

// What this program finds on the machine that it runs on.
Traits host_traits();

// How a target's programs are built.
struct CompilerChoice {
  // Whether they cannot use this machine's own headers and libraries.
  bool is_cross = false;
  std::string triple;  // empty for the host's own instruction set
  std::string debian_architecture;
  std::string cc;
  std::string cxx;
  // The one that the user named, after "@" or in the settings.
  std::optional<ToolchainChoice> named_toolchain;
  // Why the compiler that the user chose cannot be used here; empty if it can.
  std::string refusal;
  Strings flags;
  // "weak" or "tsan" for a target that checks memory ordering; see memory_model.h.
  std::string memory_model;
  Strings link_flags;  // for programs, not for shared libraries
  // An experiment's flags: they reach the project's code, and not the runtime or test libraries.
  Strings trial_flags;
  Strings trial_link_flags;
  fs::path libraries;  // the folder of the target's libc
  fs::path prefix;     // the user's own libraries for this target
  Strings tools;       // Debian packages that come with the compilers; "{gcc}" is GCC's version

  std::string usual_cc() const { return triple.empty() ? "gcc" : triple + "-gcc"; }
  // Whether `cc` is the user's choice, and not the toolchain's.
  bool has_own_cc() const { return cc != usual_cc(); }
  // The one that was named, or else the GCC that is nearest to the host's.
  const ToolchainChoice& toolchain() const;
  // The name of Debian's library folders for this instruction set.
  std::string multiarch() const { return replace_all(triple, "i686", "i386"); }
  // A lens is the host's own compiler with flags that give it another machine's trait.
  // Another toolchain counts too: the host's own compiler must not stand in for it unnoticed.
  bool is_lens() const {
    return !is_cross && (!flags.empty() || !memory_model.empty() || named_toolchain);
  }
  // Whether the host's compiler would build something else.
  bool has_own_code() const { return is_cross || is_lens(); }
};

// How a target's programs are run.
struct ExecutorChoice {
  std::string emulator;  // empty if they run natively
  std::string cpu;
  Strings emulator_arguments;
  double slowdown = 0;  // 0: the usual for an emulated or a native target

  bool is_emulated() const { return !emulator.empty(); }
  // How much longer than natively a test may take.
  double time_factor() const;
};

struct Target {
  std::string name;
  std::string description;
  std::string stand_in;  // how the target differs from the machine that it is named for
  std::string machine;   // as `uname -m` gives it
  Traits traits = host_traits();
  CompilerChoice compiler;
  ExecutorChoice executor;

  // The same machine in the other byte order, and the flags that both need to differ in no more.
  std::string twin;
  Strings twin_flags;
  bool is_listed = true;  // in `all`, and under its labels
  // What cannot be trusted here, by name, each with its reason.
  std::map<std::string, std::string> limits;

  // The name without its "@TOOLCHAIN", and that part.
  std::string base_name() const { return name.substr(0, name.find('@')); }
  std::string suffix() const { return name.substr(base_name().size()); }
  Strings labels() const;
  // Whether a name or a label means this target.
  bool answers_to(const std::string& word) const;
};

const Strings& trait_labels();

}  // namespace archmatrix
