#include "harness/toolchain/probe.h"

#include "harness/support/cache.h"
#include "harness/support/error.h"
#include "harness/support/places.h"
#include "runtime/protocol/profile.h"

namespace archmatrix {
namespace {

fs::path probe_source() {
  return home_folder() / "toolchains/probe.c";
}

std::string probe_output(const Toolchain& toolchain) {
  const TemporaryFolder folder;
  const auto step = [&](const Strings& arguments, std::string_view purpose) {
    Command command = toolchain.command(arguments, folder.path());
    command.timeout = std::chrono::minutes(2);
    return run_checked(command, purpose);
  };
  // Reserving most of a large address space makes QEMU crawl.
  const char* reserve =
      toolchain.target.traits.address_bits != 0 ? "-DMEASURE_ADDRESS_BITS" : "-O2";
  step({toolchain.cc(), reserve, probe_source(), "-o", "probe-c"}, "compile a C program");
  step({toolchain.cxx(), reserve, "-x", "c++", probe_source(), "-o", "probe-c++"},
       "compile a C++ program");
  // The first starts the second, which also proves that a child stays on the target.
  return step({"./probe-c", "./probe-c++"}, "run a program");
}

std::string version_of(const fs::path& program) {
  return fields(run({.arguments = {program, "--version"}}).output, "\n").front();
}

}  // namespace

Facts measure_facts(const Toolchain& toolchain) {
  const Strings output = lines(probe_output(toolchain));
  Facts facts;
  for (const std::string& line : output) {
    for (const auto& [name, value] : parse_environment({line})) {
      if (const auto [known, is_new] = facts.emplace(name, value); known->second != value) {
        known->second += fmt::format(" in C, {} in C++", value);
      }
    }
  }
  facts["compiler"] = version_of(toolchain.tools.cxx);
  if (toolchain.target.executor.is_emulated()) {
    facts["emulator"] = version_of(toolchain.tools.emulator);
  }
  return facts;
}

std::vector<Measurement> compare_traits(const Traits& traits, const Facts& facts) {
  std::vector<Measurement> all;
  const auto add = [&](const std::string& trait, const auto& declared, bool is_binding) {
    all.push_back({trait, fmt::format("{}", declared),
                   facts.contains(trait) ? facts.at(trait) : "nothing", is_binding});
  };
  add("byte_order", traits.byte_order, true);
  add("word_bits", traits.word_bits, true);
  add("page_size", traits.page_size, true);
  add("enforced_page_size", traits.page_size, true);
  add("char_sign", traits.char_sign, true);
  add("strict_alignment", traits.strict_alignment, traits.strict_alignment);
  add("high_addresses", traits.high_addresses, traits.high_addresses);
  add("stack_grows_up", traits.stack_grows_up, true);
  add("atomic_bits", traits.atomic_bits, false);
  add("fused_multiply_add", traits.fused_multiply_add, false);
  if (traits.address_bits != 0) {
    add("address_bits", traits.address_bits, true);
  }
  return all;
}

Facts prove_traits(const Toolchain& toolchain) {
  const std::string identity = digest({toolchain.folder, read_file(probe_source()),
                                       read_file(home_folder() / "archmatrix-launch"),
                                       read_file(home_folder() / protocol::kRuntimeLibrary)});
  const fs::path measured = cached_folder("facts/" + identity, [&](const fs::path& folder) {
    std::string text;
    for (const auto& [name, value] : measure_facts(toolchain)) {
      text += fmt::format("{}={}\n", name, value);
    }
    write_file(folder / "facts", text);
  });
  Facts facts = parse_environment(lines(read_file(measured / "facts")));
  Strings differences;
  for (const Measurement& trait : compare_traits(toolchain.target.traits, facts)) {
    if (trait.is_binding && !trait.agrees()) {
      differences.push_back(trait.disagreement());
    }
  }
  if (!differences.empty()) {
    throw Error("{0} is not what it claims to be: {1}; see `archmatrix doctor -t {0}`",
                toolchain.target.name, join(differences, "; "));
  }
  return facts;
}

}  // namespace archmatrix
