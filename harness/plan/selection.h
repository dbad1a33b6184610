// Which tests a run is for.
#pragma once

#include <set>

#include "harness/support/pattern.h"

namespace archmatrix {

struct Selection {
  std::vector<Pattern> labels = {};  // each must match one of a test's labels
  std::optional<Pattern> include = {};
  std::optional<Pattern> exclude = {};
  std::optional<std::set<std::string>> names = {};

  bool takes_all() const { return labels.empty() && !include && !exclude && !names; }

  bool takes(const std::string& name, const Strings& test_labels) const {
    const auto is_met = [&](const Pattern& label) {
      return std::any_of(test_labels.begin(), test_labels.end(),
                         [&](const std::string& held) { return label.found_in(held); });
    };
    return (!names || names->contains(name)) && (!include || include->found_in(name)) &&
           (!exclude || !exclude->found_in(name)) &&
           std::all_of(labels.begin(), labels.end(), is_met);
  }
};

}  // namespace archmatrix
