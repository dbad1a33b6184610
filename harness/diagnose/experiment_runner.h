// Carries out experiments by building and running the project, until the time budget is spent.
#pragma once

#include "harness/diagnose/experiment.h"
#include "harness/run/evaluate.h"

namespace archmatrix {

class ExperimentRunner : public Experimenter {
 public:
  ExperimentRunner(Session& session, const Project& project, const TestOptions& options,
                   Seconds budget);

  bool has_time() const override;
  bool can_gain_privileges() const override;
  std::optional<Target> available(const std::string& name) const override;
  std::optional<Observation> observe(const std::string& test, const Observation& red,
                                     const Setup& setup) override;
  bool fails_after_others(const std::string& test, const Observation& red) override;

 private:
  std::optional<Observation> attempt(const std::string& test, const Observation& red,
                                     const Setup& setup, const TestOptions& options);

  Session& session_;
  const Project& project_;
  TestOptions options_;
  Instant deadline_;
};

}  // namespace archmatrix
