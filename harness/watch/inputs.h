// The files that commands looked at, each with the state in which it was found. Thousands of
// compilations look at the same headers, so an input is stored once and known by its number.
#pragma once

#include <deque>
#include <mutex>
#include <unordered_map>

#include "harness/support/file_state.h"
#include "harness/support/path_resolver.h"

namespace archmatrix {

enum class Look : char {
  kPresence = 'p',  // whether it is there, its type and mode, and where a link leads
  kStatus = 's',    // and its size and time
  kContent = 'c',
  kListing = 'l',
};

struct Input {
  Look look;
  std::string path;  // relative if it is in the workspace
  std::string state;

  bool is_outside() const { return path.starts_with('/'); }
};

using InputId = uint32_t;
using Inputs = std::vector<InputId>;

// May be used from many threads.
class InputTable {
 public:
  explicit InputTable(const fs::path& workspace) : workspace_(workspace) {}

  // The name that inputs and outputs give to a resolved path, and the way back.
  std::string name_of(const std::string& path) const;
  fs::path path_of(const std::string& name) const { return fs::path(workspace_) / name; }

  InputId add(Input input);
  const Input& operator[](InputId id) const;

  // What a look at this resolved path finds now.
  std::string state_of(Look look, const std::string& path) const;
  // Whether the same look would find the same again.
  bool holds(InputId id);

  // Whether the path is a part of the system or of a toolchain, which a run does not change.
  bool is_installed(std::string_view path) const;
  // All that a look at such a path rests on, worked out once.
  const Inputs& look_at_installed(Look look, const std::string& path);

 private:
  std::string workspace_;
  mutable std::recursive_mutex mutex_;
  std::deque<Input> inputs_;
  std::unordered_map<std::string, InputId> ids_;
  PathResolver resolver_;
  std::unordered_map<std::string, Inputs> installed_looks_;
  std::unordered_map<InputId, bool> installed_holds_;
};

}  // namespace archmatrix
