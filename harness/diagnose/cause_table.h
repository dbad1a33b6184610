// toolchains/causes.toml: what a failure can be blamed on, and how to put each candidate to the
// test.
#pragma once

#include "harness/support/pattern.h"

namespace archmatrix {

// One thing changed about a target.
struct Change {
  std::string words;  // "with 4K pages"
  Strings flags;
  Strings link_flags;
  int page_size = 0;
  bool own_page_size = false;  // that of the failing target
  bool usual_addresses = false;
  bool privileged = false;
  bool twin = false;
  std::string target;  // this one instead, if it has the same compiler
  // For a change that provokes a failure of its own kind, not the one that was seen.
  std::optional<Pattern> dies_of;
};

struct Candidate {
  std::string kind;
  std::string fact;
  std::string words;
  bool in_build = false;
  std::optional<Pattern> shows;
  Strings uses;
  bool is_vague = false;
  bool is_borrowed = false;
  Strings witnesses;
  std::optional<Change> cure;
  std::optional<Change> provoke;
};

// In the order in which they are tried: the cheapest experiments first.
const std::vector<Candidate>& candidates();

}  // namespace archmatrix
