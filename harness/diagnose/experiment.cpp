#include "harness/diagnose/experiment.h"

namespace archmatrix {
namespace {

Target with_flags(Target target, const Strings& flags, const Strings& link_flags = {}) {
  append(target.compiler.trial_flags, flags);
  append(target.compiler.trial_link_flags, link_flags);
  return target;
}

// The twin gets everything of the original that is not its byte order, a user's overrides too.
Target twin_of(const Target& original, Target twin) {
  const std::string byte_order = twin.traits.byte_order;
  twin.traits = original.traits;
  twin.traits.byte_order = byte_order;
  twin.compiler.flags = original.compiler.flags;
  twin.compiler.link_flags = original.compiler.link_flags;
  twin.executor.cpu = original.executor.cpu;
  twin.executor.emulator_arguments = original.executor.emulator_arguments;
  return with_flags(twin, original.twin_flags);
}

}  // namespace

std::optional<Experiment> Experimenter::cure(const Change& change, const Observation& red) const {
  const Target& target = red.target;
  Experiment experiment{{target}, {with_flags(target, change.flags, change.link_flags)}};
  Setup& changed = experiment.changed;
  if (change.page_size != 0) {
    changed.run_as = target;
    changed.run_as->traits.page_size = change.page_size;
  } else if (change.usual_addresses) {
    changed.run_as = target;
    changed.run_as->traits.address_bits = 0;
  } else if (change.privileged) {
    if (!can_gain_privileges()) {
      return std::nullopt;
    }
    changed.privileged = true;
  } else if (!change.target.empty() || change.twin) {
    const std::optional<Target> other =
        available((change.twin ? target.twin : change.target) + target.suffix());
    if (!other || (change.twin ? !target.compiler.prefix.empty()
                               : other->compiler.cc != target.compiler.cc)) {
      return std::nullopt;
    }
    changed.target = change.twin ? twin_of(target, *other) : *other;
    experiment.control.target = with_flags(target, change.twin ? target.twin_flags : Strings{});
  }
  return experiment;
}

std::optional<Setup> Experimenter::provocation(const Change& change, const Observation& red) const {
  const std::optional<Target> host = available("host" + red.target.suffix());
  if (!host) {
    return std::nullopt;
  }
  Setup setup{with_flags(*host, change.flags)};
  if (change.own_page_size) {
    setup.run_as = host;
    setup.run_as->traits.page_size = red.target.traits.page_size;
  }
  return setup;
}

}  // namespace archmatrix
