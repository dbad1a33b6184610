// Measures each target against its declaration, and runs the planted bugs of fixtures/planted on
// it to show what it catches.
#include "harness/cli/commands.h"
#include "harness/cli/progress.h"
#include "harness/run/evaluate.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"
#include "harness/support/places.h"
#include "harness/toolchain/probe.h"

namespace archmatrix {
namespace {

struct PlantedBug {
  const char* name;
  // Whether the declared traits promise to catch it.
  bool (*is_promised)(const Traits&);
};

constexpr PlantedBug kPlantedBugs[] = {
    {"byte-order", [](const Traits& traits) { return traits.byte_order == "big"; }},
    {"page-size", [](const Traits& traits) { return traits.page_size > 4096; }},
    {"word-size", [](const Traits& traits) { return traits.word_bits == 32; }},
    {"char-sign", [](const Traits& traits) { return traits.char_sign == "unsigned"; }},
    {"alignment", [](const Traits& traits) { return traits.strict_alignment; }},
    {"atomic-width", [](const Traits& traits) { return traits.atomic_bits < 64; }},
    {"floating-point", [](const Traits& traits) { return traits.fused_multiply_add; }},
    {"stack-direction", [](const Traits& traits) { return traits.stack_grows_up; }},
    {"address-space",
     [](const Traits& traits) { return traits.address_bits != 0 || traits.high_addresses; }},
    {"memory-order", [](const Traits& traits) { return traits.weak_memory; }},
    {"os-constants", [](const Traits&) { return false; }},
    {"struct-layout", [](const Traits&) { return false; }},
    {"privilege", [](const Traits&) { return true; }},
};

struct Examination {
  std::string text;
  Strings faults;

  void add(std::string_view label, const std::string& value) {
    if (!value.empty()) {
      text +=
          fmt::format("  {:<10}{}\n", label, replace_all(printable(value), "\n", "\n            "));
    }
  }
};

void examine_traits(const Target& target, Examination& examination) {
  Facts facts = measure_facts(unchecked_toolchain(target));
  examination.add("compiler", facts["compiler"]);
  examination.add("emulator", facts["emulator"]);
  Strings measured;
  for (const Measurement& trait : compare_traits(target.traits, facts)) {
    if (trait.measured != "false") {
      measured.push_back(trait.measured == "true" ? trait.trait
                                                  : trait.trait + "=" + trait.measured);
    }
    if (!trait.agrees()) {
      examination.faults.push_back(trait.disagreement());
    }
  }
  examination.add("measured", join(measured, " "));
}

void examine_bugs(const TargetResults& broken, const TargetResults& fixed,
                  Examination& examination) {
  if (const std::optional<Result>& obstacle = broken.obstacle ? broken.obstacle : fixed.obstacle) {
    examination.faults.push_back(obstacle->reason);
    return;
  }
  Strings caught;
  Strings missed;
  for (size_t index = 0; index < std::size(kPlantedBugs); ++index) {
    const PlantedBug& bug = kPlantedBugs[index];
    const bool is_caught = is_failure(broken.tests.at(index).result.status);
    (is_caught ? caught : missed).emplace_back(bug.name);
    if (!is_caught && bug.is_promised(broken.target.traits)) {
      examination.faults.push_back(fmt::format("it should catch the planted {} bug", bug.name));
    }
    if (const Result& control = fixed.tests.at(index).result; control.status != Status::kPass) {
      examination.faults.push_back(
          fmt::format("it fails the corrected {} program: {}", bug.name, control.reason));
    }
  }
  examination.add("catches", join(caught, ", "));
  examination.add("misses", join(missed, ", "));
}

Project planted_project(const Strings& flags) {
  ProjectChoice choice;
  for (const PlantedBug& bug : kPlantedBugs) {
    choice.paths.push_back(home_folder() / "fixtures/planted" / (std::string(bug.name) + ".c"));
  }
  choice.build_arguments = flags;
  choice.settings_file = "/dev/null";
  return open_project(choice);
}

}  // namespace

int doctor_command(const Options& options) {
  const std::vector<Target> targets = options.chosen_targets(settings_for(options.project));
  const Project broken = planted_project({});
  const Project fixed = planted_project({"-DFIXED"});
  Session session(options.cores());
  Observer silent;
  std::vector<Examination> examinations(targets.size());
  in_parallel(targets.size(), [&](size_t index) {
    const Target& target = targets[index];
    Examination& examination = examinations[index];
    try {
      {
        const Scheduler::Grant turn = session.builders().acquire({});
        examine_traits(target, examination);
      }
      examine_bugs(evaluate(session, broken, target, {}, silent),
                   evaluate(session, fixed, target, {}, silent), examination);
    } catch (const Error& error) {
      examination.faults.emplace_back(error.what());
    }
  });
  throw_if_interrupted();
  Strings unsound;
  for (size_t index = 0; index < targets.size(); ++index) {
    const Target& target = targets[index];
    Examination& examination = examinations[index];
    examination.add("stand-in", target.stand_in);
    for (const auto& [name, reason] : target.limits) {
      examination.add("limit", reason);
    }
    for (const std::string& fault : examination.faults) {
      examination.add("FAULT", fault);
      add_once(unsound, target.name);
    }
    fmt::print("{}: {}\n{}\n", target.name, one_line(target.description), examination.text);
  }
  if (!unsound.empty()) {
    throw Error("not sound: {}", join(unsound, ", "));
  }
  fmt::print("Every target is what it claims to be.\n");
  return 0;
}

}  // namespace archmatrix
