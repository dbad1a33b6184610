#include "harness/check/minimise.h"

namespace archmatrix {
namespace {

class Minimiser {
 public:
  Minimiser(HunkSet suspects, const HunkTrial& trial) : left_(std::move(suspects)), trial_(trial) {}

  // Leaves out ever smaller runs of the groups, and then single ones until none can go.
  void drop_from(std::vector<HunkSet> groups) {
    for (size_t run = (groups.size() + 1) / 2; run > 0 && !is_late_;) {
      const size_t before = groups.size();
      for (size_t start = 0; start < groups.size() && !is_late_;) {
        const auto first = groups.begin() + static_cast<ptrdiff_t>(start);
        const auto last = first + static_cast<ptrdiff_t>(std::min(run, groups.size() - start));
        HunkSet rest = left_;
        std::for_each(first, last, [&](const HunkSet& group) {
          std::erase_if(rest, [&](size_t hunk) { return group.contains(hunk); });
        });
        if (health_of(rest) == Health::kBad) {
          left_ = std::move(rest);
          groups.erase(first, last);
        } else {
          start += run;
        }
      }
      if (run == 1 && groups.size() == before) {
        return;
      }
      run = (std::min(run, groups.size()) + 1) / 2;
    }
  }

  const HunkSet& left() const { return left_; }

  Culprits conclude() {
    Culprits culprits;
    for (const size_t hunk : left_) {
      HunkSet rest = left_;
      rest.erase(hunk);
      (health_of(rest) == Health::kGood ? culprits.decisive : culprits.supporting).insert(hunk);
    }
    culprits.is_minimal = !is_late_;
    return culprits;
  }

 private:
  Health health_of(const HunkSet& hunks) {
    if (!known_.contains(hunks)) {
      const std::optional<Health> health = is_late_ ? std::nullopt : trial_(hunks);
      is_late_ = !health;
      known_[hunks] = health.value_or(Health::kUntestable);
    }
    return known_[hunks];
  }

  HunkSet left_;
  const HunkTrial& trial_;
  std::map<HunkSet, Health> known_{{{}, Health::kGood}};
  bool is_late_ = false;
};

}  // namespace

Culprits minimise(const std::vector<Hunk>& hunks, HunkSet suspects, const HunkTrial& trial,
                  const HunkSet& costly) {
  Minimiser search(std::move(suspects), trial);
  for (const HunkSet& kept : {costly, HunkSet()}) {
    // Whole files first, since the hunks of one file often need each other.
    for (const bool by_file : {true, false}) {
      std::vector<HunkSet> groups;
      for (const size_t hunk : search.left()) {
        if (kept.contains(hunk)) {
          continue;
        }
        if (!by_file || groups.empty() || hunks[*groups.back().begin()].file != hunks[hunk].file) {
          groups.emplace_back();
        }
        groups.back().insert(hunk);
      }
      search.drop_from(std::move(groups));
    }
    if (costly.empty()) {
      break;
    }
  }
  return search.conclude();
}

}  // namespace archmatrix
