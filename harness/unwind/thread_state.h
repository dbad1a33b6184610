// What a thread left behind: its registers and stack, and the code that its process had loaded.
#pragma once

#include <array>

#include "harness/journal/journal.h"
#include "harness/unwind/code_file.h"

namespace archmatrix {

// An address as a file knows it.
struct CodeAddress {
  CodeFile* file = nullptr;  // null if no file's code is there
  Address offset = 0;
};

// How far before its return address a call lies.
Address call_distance(int machine);

class LoadedCode {
 public:
  LoadedCode(const Process& process, CodeFiles& files);

  CodeAddress locate(Address address) const;
  bool has_unwind_table(Address address) const;
  // The function that holds the address, with its start in the process.
  std::optional<Symbol> function_at(Address address) const;
  const CodeFile* any_file() const { return files_.empty() ? nullptr : files_.front().second; }

 private:
  const Process& process_;
  std::vector<std::pair<Address, CodeFile*>> files_;
};

// The registers of one frame.
struct Frame {
  Address counter = 0;
  Address stack_pointer = 0;
  std::array<Address, 32> registers = {};
  // Known only where the thread was interrupted.
  std::optional<Address> link = {};
  // Whether `counter` is a return address, which lies past its call.
  bool has_called = false;
  bool is_inferred = false;
  // The library function that it called, if that function's own frame was passed over.
  std::string callee = {};
};

class ThreadState {
 public:
  // Throws an Error if the snapshot is missing or cut short.
  ThreadState(const LoadedCode& code, const fs::path& snapshot);

  const LoadedCode& code() const { return code_; }
  int machine() const { return machine_; }
  bool is_sparc() const;
  size_t word_size() const { return format_.size; }
  const Frame& innermost() const { return innermost_; }

  std::optional<Address> stack_word(Address address) const;
  // Zero where there is no code.
  uint32_t instruction_at(Address address, size_t width = 4) const;
  // Cuts a sum down to the target's width.
  Address wrapped(Address address) const;
  // An address inside the instruction that the frame is at.
  Address instruction_of(const Frame& frame) const;
  // The frame that `callee` returns to, with its registers as yet unchanged.
  Frame caller_of(const Frame& callee, Address return_address, Address stack_pointer) const;
  // Whether the address lies in the unmapped memory into which the stack would grow.
  bool is_beyond_stack(Address address) const;

 private:
  const LoadedCode& code_;
  int machine_ = 0;
  WordFormat format_;
  Frame innermost_;
  Address stack_start_ = 0;
  std::string stack_;
};

}  // namespace archmatrix
