#include "harness/exchange/separation.h"

#include <fmt/core.h>

#include <functional>

namespace archmatrix {
namespace {

struct Trait {
  const char* fact;
  const char* kind;
  const char* words;
};

// What can shape a file, the most usual first.
constexpr Trait kTraits[] = {
    {"byte_order", "byte-order", "the order"},
    {"word_bits", "word-size", "the width of long"},
    {"long_alignment", "struct-layout", "the alignment of 64-bit members"},
    {"offset_bits", "word-size", "the width of off_t"},
    {"page_size", "page-size", "the page size"},
    {"char_sign", "char-sign", "the sign of char"},
    {"long_double_digits", "floating-point", "the precision of long double"},
    {"largest_alignment", "struct-layout", "the alignment of max_align_t"},
    {"wide_char_sign", "char-sign", "the sign of wchar_t"},
    {"quiet_nan", "floating-point", "the encoding of NaN"},
    {"fused_multiply_add", "floating-point", "fused multiply-add"},
    {"cache_line", "cache-line", "the cache line size"},
    {"errno_numbers", "os-constants", "the numbering of errno"},
};

using Pairs = std::vector<Pairing>;

// On the writer, and on the reader.
std::pair<std::string, std::string> values(const Trait& trait, const Pairing& pair) {
  const auto value = [&](const Facts& facts) {
    return facts.contains(trait.fact) ? facts.at(trait.fact) : "unmeasured";
  };
  return {value(pair.writer), value(pair.reader)};
}

bool any_pair(const Pairs& pairs, const std::function<bool(const Pairing&)>& holds) {
  return std::any_of(pairs.begin(), pairs.end(), holds);
}

bool passed(const Pairing& pair) {
  return pair.read.status == Status::kPass;
}

// Direction matters: a reader may take narrower numbers than its own, and not wider ones.
bool separates(const Trait& trait, const Pairing& failed, const Pairs& pairs) {
  const auto difference = values(trait, failed);
  return difference.first != difference.second && !any_pair(pairs, [&](const Pairing& other) {
           return passed(other) && values(trait, other) == difference;
         });
}

// The other layout traits that would explain the same failing pairs.
Strings confounded_with(const Trait& trait, const Pairing& failed, const Pairs& pairs) {
  constexpr size_t kShapingTraits = 3;
  Strings others;
  for (const Trait* other = &trait + 1; other < kTraits + kShapingTraits; ++other) {
    if (!any_pair(pairs, [&](const Pairing& pair) {
          return values(trait, pair) == values(trait, failed) && !separates(*other, pair, pairs);
        })) {
      others.emplace_back(other->words);
    }
  }
  return others;
}

bool fails_round_trip(const Facts& target, const Pairs& pairs) {
  return any_pair(pairs, [&](const Pairing& pair) {
    return &pair.writer == &target && &pair.reader == &target && !passed(pair);
  });
}

Cause cause_of(const Pairing& failed, const Pairs& pairs) {
  if (!any_pair(pairs, passed)) {
    return {"everywhere", "likely", "no target can read even its own files"};
  }
  if (fails_round_trip(failed.reader, pairs)) {
    return {"unknown", "", "the reader cannot read its own files"};
  }
  if (fails_round_trip(failed.writer, pairs)) {
    return {"unknown", "", "the writer cannot read its own files"};
  }
  for (const Trait& trait : kTraits) {
    if (!separates(trait, failed, pairs)) {
      continue;
    }
    const auto [written, read] = values(trait, failed);
    std::string evidence =
        fmt::format("{} is {} on the writer and {} on the reader, and no such pair passes",
                    trait.words, written, read);
    if (const Strings others = confounded_with(trait, failed, pairs); !others.empty()) {
      evidence += "; these targets cannot tell it from " + join(others, " or ");
    }
    return {trait.kind, "likely", evidence};
  }
  return {"unknown", "", "no measured trait separates this pair from those that pass"};
}

}  // namespace

void explain_failed_reads(const Pairs& pairs) {
  for (const Pairing& pair : pairs) {
    if (!passed(pair)) {
      pair.read.cause = cause_of(pair, pairs);
    }
  }
}

}  // namespace archmatrix
