// A piece of work, such as one command of a build or one test, with all that it read and wrote; and
// which such pieces a change reaches.
#pragma once

#include <set>

#include "harness/watch/inputs.h"

namespace archmatrix {

struct Step {
  Inputs inputs = {};
  Strings outputs = {};  // named as inputs are
  // Why doing it again might give something else, though its inputs are the same.
  std::string doubt = {};
  std::string command = {};  // a digest, for a command that Ninja started
};

// Files that are not as they were. A folder stands for all that is in it.
class Changes {
 public:
  enum Extent {
    kContent,  // its bytes or its time
    kShape,    // it came or went, or has another type or mode
  };

  void add(const std::string& path, Extent extent = kShape);
  void add_outputs(const Step& step);

  bool empty() const { return paths_.empty(); }
  const std::map<std::string, Extent, std::less<>>& paths() const { return paths_; }
  bool covers(std::string_view path) const;
  bool covers_an_output(const Step& step) const;
  bool affects(const Input& input) const;
  // Whether they affect an input of the step, or cover an output.
  bool reach(const Step& step, const InputTable& table) const;

 private:
  std::map<std::string, Extent, std::less<>> paths_;
  std::set<std::string> reshaped_folders_;
};

// Marks the steps that the changes reach, then those that the marked steps' outputs reach, and so
// on. The outputs of all marked steps are added to the changes.
void propagate(const std::vector<Step>& steps, const InputTable& table, std::vector<bool>& marked,
               Changes& changes);

}  // namespace archmatrix
