// An experiment runs one test again with one thing changed.
#pragma once

#include "harness/diagnose/observation.h"

namespace archmatrix {

// A target, perhaps altered, and how its programs are run.
struct Setup {
  Target target;
  std::optional<Target> run_as = {};
  bool privileged = false;
};

struct Experiment {
  Setup control;  // must fail
  Setup changed;
};

class Experimenter {
 public:
  virtual ~Experimenter() = default;

  // The failing target with a change that should mend it, and the host with one that should break
  // it. Nothing if the change cannot be made on this machine.
  std::optional<Experiment> cure(const Change& change, const Observation& red) const;
  std::optional<Setup> provocation(const Change& change, const Observation& red) const;

  virtual bool has_time() const = 0;
  virtual bool can_gain_privileges() const = 0;
  // A target by name, if it is known and its tools are installed.
  virtual std::optional<Target> available(const std::string& name) const = 0;
  // Runs the test, several times if it is quick, so that luck shows up as `flaky`. Nothing if the
  // run shows nothing: there is no time, a tool is missing, or the test is not defined there.
  virtual std::optional<Observation> observe(const std::string& test, const Observation& red,
                                             const Setup& setup) = 0;
  // Whether the test fails again when the tests that ran before it do so again.
  virtual bool fails_after_others(const std::string& test, const Observation& red) = 0;
};

}  // namespace archmatrix
