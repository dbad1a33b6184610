// The one place where a call is refused for breaking a page rule.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "runtime/preload/core/page_size.h"

namespace archmatrix::runtime {

// Set it to see each refusal on stderr.
inline constexpr char kExplainPagesVariable[] = "ARCHMATRIX_EXPLAIN_PAGES";

// A value that had to be a multiple of `unit`. The kernel's answer to each is EINVAL.
struct PageRefusal {
  static constexpr size_t kSentenceSize = 128;

  const char* subject;  // "mmap(MAP_FIXED) at"
  uint64_t value;
  size_t unit;

  // "mmap(MAP_FIXED) at 0x4002a1000 is not a multiple of 65536 -> EINVAL"
  void describe(char (&sentence)[kSentenceSize]) const;
};

// Whether the call must be refused, with EINVAL.
bool breaks_page_rule(const char* subject, uint64_t value, size_t unit = page_size());

// This thread's latest refusal, once; without a subject if there is none.
PageRefusal take_page_refusal();

}  // namespace archmatrix::runtime
