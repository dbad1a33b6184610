#include "harness/diagnose/cause_search.h"
#include "harness/targets/target_table.h"
#include "harness/testing/fakes.h"

namespace archmatrix {
namespace {

using Bug = std::function<bool(const Target&)>;

// A program that fails wherever a rule about the target says so.
class FakeExperimenter : public Experimenter {
 public:
  FakeExperimenter(Bug bug, bool has_time) : bug_(std::move(bug)), has_time_(has_time) {}

  Observation on(Target target) const {
    if (contains(target.compiler.trial_flags, "-fsigned-char")) {
      target.traits.char_sign = "signed";
    }
    const Traits& traits = target.traits;
    const Facts facts{{"byte_order", traits.byte_order},
                      {"char_sign", traits.char_sign},
                      {"page_size", std::to_string(traits.page_size)},
                      {"word_bits", std::to_string(traits.word_bits)}};
    const bool fails = bug_(target);
    return {.target = target,
            .facts = facts,
            .status = fails ? Status::kFail : Status::kPass,
            .signature = fails ? "fails" : "",
            .is_telling = fails};
  }

  bool has_time() const override { return has_time_; }
  bool can_gain_privileges() const override { return false; }
  std::optional<Target> available(const std::string& name) const override {
    return name.empty() ? std::nullopt : std::optional(table.named(name));
  }
  std::optional<Observation> observe(const std::string&, const Observation&,
                                     const Setup& setup) override {
    return has_time_ ? std::optional(on(setup.run_as.value_or(setup.target))) : std::nullopt;
  }
  bool fails_after_others(const std::string&, const Observation&) override { return false; }

  const TargetTable table = TargetTable::bundled();

 private:
  Bug bug_;
  bool has_time_;
};

// Each distinct conclusion about the core targets, as "kind confidence".
std::set<std::string> causes_of(const Bug& bug, bool has_time = true) {
  FakeExperimenter experimenter(bug, has_time);
  Observations observations(experimenter.on(experimenter.table.named("host")).facts);
  for (const Target& target : experimenter.table.select({"core"})) {
    observations.add(experimenter.on(target));
  }
  std::set<std::string> causes;
  for (const auto& [target, conclusion] : find_causes(experimenter, "t", observations)) {
    causes.insert(conclusion.is_flaky
                      ? "flaky"
                      : trim(conclusion.cause.kind + " " + conclusion.cause.confidence));
  }
  return causes;
}

using testing::ElementsAre;

bool assumes_little_endian(const Target& target) {
  return target.traits.byte_order == "big";
}

TEST(ChoiceOfCause, AChangeThatFlipsTheOutcomeConfirmsIt) {
  EXPECT_THAT(causes_of(assumes_little_endian), ElementsAre("byte-order confirmed"));
  EXPECT_THAT(causes_of([](const Target& target) { return target.traits.page_size != 4096; }),
              ElementsAre("page-size confirmed"));
  EXPECT_THAT(causes_of([](const Target& target) { return target.traits.char_sign == "unsigned"; }),
              ElementsAre("char-sign confirmed"));
}

TEST(ChoiceOfCause, APatternAloneIsOnlyLikely) {
  EXPECT_THAT(causes_of(assumes_little_endian, false), ElementsAre("byte-order likely"));
  EXPECT_THAT(causes_of([](const Target& target) { return target.traits.word_bits == 32; }),
              ElementsAre("word-size likely"));
}

TEST(ChoiceOfCause, NoTraitIsBlamedForWhatNoTraitExplains) {
  EXPECT_THAT(causes_of([](const Target&) { return true; }), ElementsAre("everywhere likely"));
  EXPECT_THAT(causes_of([](const Target& target) { return target.name == "armv7"; }),
              ElementsAre("unknown"));
}

TEST(ChoiceOfCause, AFailureThatDoesNotComeBackIsFlaky) {
  bool has_failed = false;
  EXPECT_THAT(causes_of([&](const Target& target) {
                return target.name == "ppc64" && !std::exchange(has_failed, true);
              }),
              ElementsAre("flaky"));
}

}  // namespace
}  // namespace archmatrix
