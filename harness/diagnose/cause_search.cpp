#include "harness/diagnose/cause_search.h"

#include <future>

#include "harness/support/error.h"

namespace archmatrix {
namespace {

using Reds = std::vector<const Observation*>;

// A cell that does not build is cured by building, whatever the test then does.
bool is_cured(const Observation& red, const Observation& changed) {
  return changed.passes() || (red.status == Status::kBuildError && changed.status != red.status);
}

class CauseSearch {
 public:
  CauseSearch(Experimenter& experimenter, const std::string& test, Observations observations)
      : experimenter_(experimenter), test_(test), observations_(std::move(observations)) {
    for (const Observation& observation : observations_.all()) {
      if (is_failure(observation.status)) {
        reds_.push_back(&observation);
      }
    }
    // Native targets make the cheapest experiments.
    std::stable_partition(reds_.begin(), reds_.end(), [](const Observation* red) {
      return !red->target.executor.is_emulated();
    });
  }

  std::map<std::string, Conclusion> conclude() {
    consult("host");
    blame_everywhere();
    // Candidates that the pattern supports go first; the rest can still be a part of the cause.
    for (const bool with_counterexample : {false, true}) {
      for (const Candidate* candidate : by_promise()) {
        experiment_with(*candidate, with_counterexample);
      }
      if (!with_counterexample && !open().empty()) {
        blame_by_pattern(open(), false);
      }
    }
    while (!open().empty()) {
      const Observation& red = *open().front();
      Reds alike = open();
      std::erase_if(alike,
                    [&](const Observation* other) { return other->signature != red.signature; });
      blame_by_pattern(alike, true);
    }
    return conclusions_;
  }

 private:
  Reds open() const {
    Reds unexplained = reds_;
    std::erase_if(unexplained,
                  [&](const Observation* red) { return conclusions_.contains(red->target.name); });
    return unexplained;
  }

  // A candidate that could account for every failure is tried before one that could for only some.
  std::vector<const Candidate*> by_promise() const {
    std::vector<const Candidate*> order;
    for (const Candidate& candidate : candidates()) {
      order.push_back(&candidate);
    }
    std::stable_partition(order.begin(), order.end(), [&](const Candidate* candidate) {
      return std::all_of(reds_.begin(), reds_.end(), [&](const Observation* red) {
        return observations_.implicates(*candidate, *red);
      });
    });
    return order;
  }

  // Cells that fail alike get the same evidence, so that the report can group them.
  void settle(const Observation& red, Cause cause, const Candidate* candidate = nullptr) {
    Strings evidence{cause.evidence};
    std::map<std::string, std::string> counterexamples;
    Strings borrowed;
    const Observation* host = observations_.on("host");
    for (const Observation* alike : reds_) {
      // If the host fails in the same way, there is no need to rule out traits.
      if (alike->signature != red.signature ||
          (host != nullptr && host->signature == red.signature)) {
        continue;
      }
      counterexamples.merge(observations_.counterexamples(*alike, cause.kind));
      if (candidate != nullptr && candidate->is_borrowed && !alike->target.stand_in.empty()) {
        borrowed.push_back(fmt::format("on {} this is only the stand-in's ({})", alike->target.name,
                                       alike->target.machine));
      }
    }
    for (const auto& [kind, counterexample] : counterexamples) {
      evidence.push_back(fmt::format("not {}: {}", replace_all(kind, "-", " "), counterexample));
    }
    append(evidence, borrowed);
    cause.evidence = join(evidence, "; ");
    conclusions_.try_emplace(red.target.name, Conclusion{cause});
  }

  // Adds a target that the run left out.
  bool consult(const std::string& name) {
    if (observations_.on(name) != nullptr || !consulted_.insert(name).second) {
      return false;
    }
    const std::optional<Target> target =
        experimenter_.available(name + reds_.front()->target.suffix());
    const std::optional<Observation> seen =
        target ? experimenter_.observe(test_, *reds_.front(), {*target}) : std::nullopt;
    if (seen) {
      observations_.add(*seen);
    }
    return seen.has_value();
  }

  // Whether the failure comes back unchanged. If the test passes instead, it is flaky.
  bool control_fails(const Observation& red, const Setup& control) {
    const std::string key = red.target.name + join(control.target.compiler.trial_flags, " ");
    if (!controls_.contains(key)) {
      const std::optional<Observation> seen = experimenter_.observe(test_, red, control);
      controls_[key] = seen && is_failure(seen->status);
      if (seen && !is_failure(seen->status) && control.target.compiler.trial_flags.empty()) {
        conclusions_[red.target.name] =
            seen->passes() && experimenter_.fails_after_others(test_, red)
                ? Conclusion{{"test-order", "likely",
                              "it passes alone, and fails again after the tests before it"}}
                : Conclusion{{"unknown", "", "it passed when rerun unchanged"}, true};
      }
    }
    return controls_[key];
  }

  void blame_everywhere() {
    const Observation* host = observations_.on("host");
    if (host == nullptr || !is_failure(host->status)) {
      return;
    }
    // What does not depend on the target is tried first: privileges, a missing library.
    for (const Candidate& candidate : candidates()) {
      if (candidate.fact.empty()) {
        experiment_with(candidate, false);
      }
    }
    const bool is_in_run = std::find(reds_.begin(), reds_.end(), host) != reds_.end();
    if (is_in_run && !conclusions_.contains(host->target.name) &&
        !control_fails(*host, {host->target}) && conclusions_.contains(host->target.name)) {
      return;
    }
    for (const Observation* red : open()) {
      const bool is_alike = red->signature == host->signature;
      // If the host ran this test only in an experiment, it may have failed because the tests
      // before it were left out.
      if (!is_alike && !(is_in_run && (red->status == Status::kBuildError) ==
                                          (host->status == Status::kBuildError))) {
        continue;
      }
      const std::vector<const Candidate*> fits = observations_.best_fits({red}, {});
      if (fits.empty() || !fits[0]->fact.empty()) {
        conclusions_[red->target.name] = {{"everywhere", "likely", "it fails on the host too"}};
      } else {
        settle(*red, {fits[0]->kind, "likely", fits[0]->words + ", on the host too"});
      }
    }
  }

  // What an experiment showed: a flip, with its evidence; no effect; or nothing either way.
  struct Answer {
    std::string flip = {};
    bool has_no_effect = false;

    bool is_open() const { return flip.empty() && !has_no_effect; }
  };

  Answer try_cure(const Candidate& candidate, const Observation& red) {
    const std::optional<Experiment> experiment = experimenter_.cure(*candidate.cure, red);
    // A control with flags of its own needs a build too, which can go on meanwhile.
    std::future<void> control_build;
    if (experiment && !experiment->control.target.compiler.trial_flags.empty()) {
      control_build = std::async(std::launch::async,
                                 [&] { experimenter_.observe(test_, red, experiment->control); });
    }
    const std::optional<Observation> seen =
        experiment ? experimenter_.observe(test_, red, experiment->changed) : std::nullopt;
    if (seen && is_cured(red, *seen) && control_fails(red, experiment->control)) {
      return {fmt::format("{} on {} {}", seen->passes() ? "passes" : "builds", red.target.name,
                          candidate.cure->words)};
    }
    return {.has_no_effect = seen && seen->signature == red.signature};
  }

  Answer try_provocation(const Candidate& candidate, const Observation& red) {
    const Observation* host = observations_.on("host");
    const Change& change = *candidate.provoke;
    const std::optional<Setup> setup = experimenter_.provocation(change, red);
    if (host == nullptr || !host->passes() || !setup ||
        !provoked_.insert(change.words + red.fact(candidate.fact) + red.signature).second) {
      return {};
    }
    const std::optional<Observation> seen = experimenter_.observe(test_, red, *setup);
    const bool is_provoked = seen && (change.dies_of ? seen->status == Status::kCrash &&
                                                           change.dies_of->found_in(seen->text)
                                                     : seen->signature == red.signature);
    if (!is_provoked || !control_fails(red, {red.target})) {
      return {.has_no_effect = seen && seen->passes() && !change.dies_of};
    }
    // The host passed in the run; it must also pass by itself, or the change proves nothing.
    const std::optional<Observation> unchanged = experimenter_.observe(test_, red, {host->target});
    return {unchanged && unchanged->passes() ? "passes on the host, but fails there " + change.words
                                             : ""};
  }

  void experiment_with(const Candidate& candidate, bool with_counterexample) {
    Reds implicated = open();
    std::erase_if(implicated, [&](const Observation* red) {
      const Observation* host = observations_.on("host");
      const bool host_passes = host != nullptr && host->passes();
      return !observations_.implicates(candidate, *red) ||
             (observations_.counterexample(candidate, *red, true) != nullptr) !=
                 with_counterexample ||
             (candidate.fact.empty() && !candidate.shows && host_passes != with_counterexample);
    });
    std::map<std::string, Answer> by_signature;
    for (const Observation* red : implicated) {
      Answer& shared = by_signature[red->signature];
      // Failures with no output cannot be told apart, so each target needs its own experiment.
      if (!candidate.cure || conclusions_.contains(red->target.name) ||
          (red->is_telling && !shared.is_open())) {
        continue;
      }
      const Answer answer = try_cure(candidate, *red);
      if (answer.has_no_effect) {
        cleared_[&candidate].insert(red);
      }
      if (shared.flip.empty() && !answer.is_open()) {
        shared = answer;
      }
    }
    for (const Observation* red : implicated) {
      Answer& shared = by_signature[red->signature];
      if (candidate.provoke && shared.is_open() && !conclusions_.contains(red->target.name)) {
        shared = try_provocation(candidate, *red);
      }
      if (shared.has_no_effect && red->is_telling) {
        cleared_[&candidate].insert(red);
      }
      if (shared.flip.empty() || cleared_[&candidate].contains(red)) {
        continue;
      }
      if (const Observation* green = observations_.counterexample(candidate, *red, true)) {
        settle(*red, {candidate.kind, "likely",
                      fmt::format("{}, though it passes on {}", shared.flip, green->target.name)});
      } else {
        settle(*red, {candidate.kind, "confirmed", shared.flip});
      }
    }
  }

  std::set<const Candidate*> cleared_for(const Reds& reds) const {
    std::set<const Candidate*> cleared;
    for (const auto& entry : cleared_) {
      if (std::any_of(reds.begin(), reds.end(),
                      [&](const Observation* red) { return entry.second.contains(red); })) {
        cleared.insert(entry.first);
      }
    }
    return cleared;
  }

  // The candidates that fit these failures, and those of witnesses that fail in the same way.
  std::vector<const Candidate*> fits_for(const Reds& reds) const {
    Reds all = reds;
    for (const Observation& other : observations_.all()) {
      if (consulted_.contains(other.target.base_name()) &&
          other.signature == reds.front()->signature) {
        all.push_back(&other);
      }
    }
    return observations_.best_fits(all, cleared_for(reds));
  }

  static bool agree(const std::vector<const Candidate*>& fits) {
    return !fits.empty() && std::all_of(fits.begin(), fits.end(), [&](const Candidate* fit) {
      return fit->kind == fits[0]->kind;
    });
  }

  Strings unheard_witnesses(const std::vector<const Candidate*>& fits) const {
    Strings names;
    for (const Candidate* fit : fits) {
      for (const std::string& name : fit->witnesses) {
        if (observations_.on(name) == nullptr) {
          add_once(names, name);
        }
      }
    }
    return names;
  }

  void blame_by_pattern(const Reds& reds, bool is_last_word) {
    std::vector<const Candidate*> fits = fits_for(reds);
    for (bool heard = true; heard && !agree(fits);) {
      const Strings names = unheard_witnesses(fits);
      heard = std::any_of(names.begin(), names.end(),
                          [&](const std::string& name) { return consult(name); });
      fits = fits_for(reds);
    }
    if (!agree(fits) && !is_last_word) {
      return;
    }
    // Run the test again first: if it passes, it is flaky and the pattern means nothing.
    control_fails(*reds.front(), {reds.front()->target});
    Strings names;
    for (const Candidate* fit : fits) {
      add_once(names, fit->words);
    }
    for (const Observation* red : reds) {
      if (agree(fits)) {
        settle(*red, {fits[0]->kind, "likely", "the pattern fits " + join(names, ", or ")},
               fits[0]);
      } else {
        settle(*red, {"unknown", "", open_questions(*red, fits, names)});
      }
    }
  }

  std::string open_questions(const Observation& red, const std::vector<const Candidate*>& fits,
                             const Strings& names) const {
    Strings parts{fits.empty() ? "no one trait sets the failing targets apart"
                               : "it could be " + join(names, ", or ")};
    for (const Candidate* candidate : cleared_for({&red})) {
      parts.push_back(fmt::format("not {}: tried {}", candidate->words, candidate->cure->words));
    }
    if (const Strings witnesses = unheard_witnesses(fits); !witnesses.empty()) {
      parts.push_back(fmt::format("-t {} would narrow it", join(witnesses, ",")));
    }
    if (!experimenter_.has_time()) {
      parts.emplace_back("the time for experiments ran out, see --diagnose");
    }
    return join(parts, "; ");
  }

  Experimenter& experimenter_;
  const std::string& test_;
  Observations observations_;
  Reds reds_;
  std::map<std::string, Conclusion> conclusions_;
  std::map<std::string, bool> controls_;
  std::set<std::string> consulted_;
  std::set<std::string> provoked_;
  // For each candidate, the failures for which an experiment has ruled it out.
  std::map<const Candidate*, std::set<const Observation*>> cleared_;
};

}  // namespace

std::map<std::string, Conclusion> find_causes(Experimenter& experimenter, const std::string& test,
                                              Observations observations) {
  return CauseSearch(experimenter, test, std::move(observations)).conclude();
}

}  // namespace archmatrix
