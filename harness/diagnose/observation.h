// What one test did on one target, and what the pattern of those across targets suggests.
#pragma once

#include <list>
#include <set>

#include "harness/diagnose/cause_table.h"
#include "harness/judge/results.h"

namespace archmatrix {

struct Observation {
  Target target;
  Facts facts;
  Status status = Status::kNotRun;
  double seconds = 0;
  // The reason and the log.
  std::string text = {};
  // Equal for failures that look the same but for their numbers.
  std::string signature = {};
  bool is_telling = false;  // it says more than its exit status or signal
  // The build products that the test needs, if they are known to be all that it needs.
  Strings programs = {};
  std::vector<fs::path> executables = {};

  // The marks of a failure that the host has too. A run with no others counts as a pass.
  Strings disregarded = {};

  const TargetResults* column = nullptr;  // for a cell of the run itself

  bool passes() const { return status == Status::kPass; }
  std::string fact(const std::string& name) const;
};

Observation observation_of(const TargetResults& column, const Result& result,
                           const JudgedTest* judged, const Strings& disregarded);

// One test across targets.
class Observations {
 public:
  explicit Observations(Facts host) : host_(std::move(host)) {}

  void add(const Observation& observation) { all_.push_back(observation); }
  const std::list<Observation>& all() const { return all_; }
  const Observation* on(const std::string& target) const;

  // Whether the failing target has the candidate's trait, and the failure could be of its kind.
  bool implicates(const Candidate& candidate, const Observation& red) const;
  // A target that has the same trait and passes. With `strictly`, it must also have the same word
  // size, since many bugs need both.
  const Observation* counterexample(const Candidate& candidate, const Observation& red,
                                    bool strictly) const;
  // The candidates that best account for all of these failures, by the pattern alone.
  std::vector<const Candidate*> best_fits(const std::vector<const Observation*>& reds,
                                          const std::set<const Candidate*>& cleared) const;
  // "passes on mips", by kind, for each of the usual candidates that the pattern clears.
  std::map<std::string, std::string> counterexamples(const Observation& red,
                                                     const std::string& except_kind) const;

 private:
  bool differs(const Candidate& candidate, const Observation& observation) const;
  int fit(const Candidate& candidate, const std::vector<const Observation*>& reds) const;

  Facts host_;
  std::list<Observation> all_;
};

}  // namespace archmatrix
