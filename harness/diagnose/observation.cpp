#include "harness/diagnose/observation.h"

#include "harness/matrix/identity.h"
#include "harness/support/error.h"

namespace archmatrix {
namespace {

// Addresses, sizes, times and the target's own name differ between runs of one failure.
std::string without_particulars(const std::string& text) {
  std::string shape;
  for (const std::string& word : words(text, " \t\r\n=:,()[]<>\"'")) {
    const bool is_particular = word.find_first_of("0123456789/") != std::string::npos ||
                               word.find_first_not_of("abcdefABCDEF") == std::string::npos;
    shape += is_particular ? "" : word + " ";
  }
  return shape;
}

bool names_any(const std::vector<fs::path>& executables, const Strings& symbols) {
  if (executables.empty() || symbols.empty()) {
    return true;
  }
  return std::any_of(executables.begin(), executables.end(), [&](const fs::path& executable) {
    const std::string bytes = read_file_or_empty(executable);
    return std::any_of(symbols.begin(), symbols.end(),
                       [&](const std::string& symbol) { return mentions(bytes, symbol + '\0'); });
  });
}

// The project's programs that ran, and the libraries that it built beside them.
std::vector<fs::path> own_code(const JudgedTest& judged, const TargetResults& column) {
  std::set<fs::path> files;
  for (const StartedCode& start : judged.journal().starts) {
    if (is_inside(start.file, column.workspace)) {
      files.insert(start.file);
    }
  }
  if (!files.empty()) {
    files.insert(column.shared_libraries.begin(), column.shared_libraries.end());
  }
  return {files.begin(), files.end()};
}

}  // namespace

std::string Observation::fact(const std::string& name) const {
  const auto found = facts.find(name);
  return found == facts.end() ? "" : found->second;
}

Observation observation_of(const TargetResults& column, const Result& result,
                           const JudgedTest* judged, const Strings& disregarded) {
  Observation observation{column.target, column.facts, result.status, result.seconds};
  observation.disregarded = disregarded;
  if (!disregarded.empty() && result.status == Status::kFail &&
      new_marks(disregarded, result).empty()) {
    observation.status = Status::kPass;
  }
  if (!is_failure(observation.status)) {
    return observation;
  }
  const std::string log = read_file_or_empty(result.log);
  const bool is_unbuilt = result.status == Status::kBuildError;
  observation.is_telling = !trim(log).empty();
  observation.text = result.reason + "\n" + log;
  observation.signature =
      fmt::format("{} {}", info(result.status).name,
                  digest({without_particulars(is_unbuilt ? result.reason : observation.text),
                          result.status == Status::kFail ? result.reason : ""}));
  if (judged != nullptr) {
    for (const Process& process : judged->journal().processes) {
      observation.text += "\n" + join(process.load_errors, "\n");
    }
    for (const Detail& detail : result.details) {
      observation.text += detail.label == "libraries" ? "\n" + detail.text : "";
    }
    observation.executables = own_code(*judged, column);
    if (judged->journal().starts.size() <= 1) {
      observation.programs = judged->programs;
    }
  }
  return observation;
}

const Observation* Observations::on(const std::string& target) const {
  const auto found = std::find_if(all_.begin(), all_.end(), [&](const Observation& one) {
    return one.target.base_name() == target;
  });
  return found == all_.end() ? nullptr : &*found;
}

bool Observations::differs(const Candidate& candidate, const Observation& observation) const {
  const auto usual = host_.find(candidate.fact);
  return observation.fact(candidate.fact) != (usual == host_.end() ? "" : usual->second);
}

bool Observations::implicates(const Candidate& candidate, const Observation& red) const {
  return candidate.in_build == (red.status == Status::kBuildError) &&
         (candidate.fact.empty() || differs(candidate, red)) &&
         (!candidate.shows || candidate.shows->found_in(red.text)) &&
         names_any(red.executables, candidate.uses);
}

const Observation* Observations::counterexample(const Candidate& candidate, const Observation& red,
                                                bool strictly) const {
  for (const Observation& other : all_) {
    const bool is_clear = other.passes() || (candidate.in_build && is_failure(other.status) &&
                                             other.status != Status::kBuildError);
    if (is_clear && !candidate.fact.empty() &&
        other.fact(candidate.fact) == red.fact(candidate.fact) &&
        (!strictly || other.fact("word_bits") == red.fact("word_bits"))) {
      return &other;
    }
  }
  return nullptr;
}

int Observations::fit(const Candidate& candidate,
                      const std::vector<const Observation*>& reds) const {
  enum Fit { kNone, kVague, kPartly, kByValue, kExactly, kByLooseWords, kByItsOwnWords };
  if ((candidate.fact.empty() && !candidate.shows) ||
      !std::all_of(reds.begin(), reds.end(),
                   [&](const Observation* red) { return implicates(candidate, *red); })) {
    return kNone;
  }
  const bool has_counterexample =
      std::any_of(reds.begin(), reds.end(),
                  [&](const Observation* red) { return counterexample(candidate, *red, false); });
  // A message that names the cause counts for more than a target that has the trait and passes.
  if (candidate.shows && !candidate.is_vague && (candidate.in_build || !has_counterexample)) {
    return kByItsOwnWords;
  }
  if (has_counterexample) {
    return candidate.shows && !candidate.is_vague ? kPartly : kNone;
  }
  if (candidate.is_vague) {
    return candidate.shows ? kByLooseWords : kVague;
  }
  const bool some_get_away = std::any_of(all_.begin(), all_.end(), [&](const Observation& other) {
    return other.passes() && differs(candidate, other);
  });
  return some_get_away && !candidate.fact.empty() ? kByValue : kExactly;
}

std::vector<const Candidate*> Observations::best_fits(
    const std::vector<const Observation*>& reds, const std::set<const Candidate*>& cleared) const {
  std::vector<const Candidate*> best;
  int best_fit = 1;
  for (const Candidate& candidate : candidates()) {
    const int how_well = cleared.contains(&candidate) ? 0 : fit(candidate, reds);
    if (how_well > best_fit) {
      best.clear();
      best_fit = how_well;
    }
    if (how_well == best_fit) {
      best.push_back(&candidate);
    }
  }
  return best;
}

std::map<std::string, std::string> Observations::counterexamples(
    const Observation& red, const std::string& except_kind) const {
  std::map<std::string, std::string> told;
  for (const Candidate& candidate : candidates()) {
    if (candidate.kind == except_kind ||
        !contains({"byte_order", "page_size", "word_bits"}, candidate.fact) ||
        !implicates(candidate, red)) {
      continue;
    }

    const auto unaffected = std::find_if(all_.begin(), all_.end(), [&](const Observation& other) {
      return other.signature == red.signature && !differs(candidate, other);
    });
    if (const Observation* green = counterexample(candidate, red, false)) {
      told[candidate.kind] =
          (candidate.in_build ? "builds on " : "passes on ") + green->target.name;
    } else if (unaffected != all_.end()) {
      told[candidate.kind] = "fails alike on " + unaffected->target.name;
    }
  }
  return told;
}

}  // namespace archmatrix
