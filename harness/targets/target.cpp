#include "harness/targets/target.h"

#include <bit>
#include <climits>

#include "harness/targets/compilers.h"

namespace archmatrix {
namespace {

struct Label {
  const char* name;
  bool (*holds)(const Traits&);
};

constexpr Label kLabels[] = {
    {"bigendian", [](const Traits& traits) { return traits.byte_order == "big"; }},
    {"littleendian", [](const Traits& traits) { return traits.byte_order == "little"; }},
    {"32bit", [](const Traits& traits) { return traits.word_bits == 32; }},
    {"64bit", [](const Traits& traits) { return traits.word_bits == 64; }},
    {"bigpage", [](const Traits& traits) { return traits.page_size > 4096; }},
    {"strictalign", [](const Traits& traits) { return traits.strict_alignment; }},
    {"unsignedchar", [](const Traits& traits) { return traits.char_sign == "unsigned"; }},
    {"weakmemory", [](const Traits& traits) { return traits.weak_memory; }},
};

}  // namespace

Traits host_traits() {
  return {.byte_order = std::endian::native == std::endian::big ? "big" : "little",
          .char_sign = CHAR_MIN < 0 ? "signed" : "unsigned",
          .word_bits = sizeof(void*) * CHAR_BIT,
          .page_size = getpagesize()};
}

const Strings& trait_labels() {
  static const Strings names = [] {
    Strings all;
    for (const Label& label : kLabels) {
      all.emplace_back(label.name);
    }
    return all;
  }();
  return names;
}

Strings Target::labels() const {
  Strings held;
  for (const Label& label : kLabels) {
    if (label.holds(traits)) {
      held.emplace_back(label.name);
    }
  }
  return held;
}

bool Target::answers_to(const std::string& word) const {
  return word == name || word == base_name() || contains(labels(), word);
}

const ToolchainChoice& CompilerChoice::toolchain() const {
  return named_toolchain ? *named_toolchain : usual_toolchain();
}

double ExecutorChoice::time_factor() const {
  // Integer code runs 3 to 10 times slower under QEMU, and floating point slower still.
  constexpr double kEmulatedSlowdown = 20;
  if (slowdown > 0) {
    return slowdown;
  }
  return is_emulated() ? kEmulatedSlowdown : 1;
}

}  // namespace archmatrix
