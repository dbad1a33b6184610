#include "harness/targets/target_keys.h"

#include <bit>

#include "harness/targets/compilers.h"

namespace archmatrix {
namespace {

// A bare name is looked up on the search path later; a path is relative to the file.
bool read_program(TomlTable& table, const std::string& key, std::string& program) {
  if (!table.read(key, program)) {
    return false;
  }
  if (fs::path path; mentions(program, "/") && table.read(key, path)) {
    program = path;
  }
  return true;
}

}  // namespace

void read_traits(TomlTable& table, Traits& traits) {
  table.read_choice("byte_order", {"big", "little"}, traits.byte_order);
  table.read_choice("char_sign", {"signed", "unsigned"}, traits.char_sign);
  table.read("word_bits", traits.word_bits);
  table.read("page_size", traits.page_size);
  table.read("atomic_bits", traits.atomic_bits);
  table.read("address_bits", traits.address_bits);
  table.read("high_addresses", traits.high_addresses);
  table.read("strict_alignment", traits.strict_alignment);
  table.read("fused_multiply_add", traits.fused_multiply_add);
  table.read("stack_grows_up", traits.stack_grows_up);
  if (traits.word_bits != 32 && traits.word_bits != 64) {
    table.reject("word_bits", "must be 32 or 64");
  }
  if (traits.page_size < 4096 || traits.page_size > 262144 ||
      !std::has_single_bit(static_cast<unsigned>(traits.page_size))) {
    table.reject("page_size", "must be a power of two from 4096 to 262144");
  }
  if (traits.address_bits != 0 && (traits.address_bits < 36 || traits.address_bits > 52)) {
    table.reject("address_bits", "must be from 36 to 52");
  }
}

void read_tools(TomlTable& table, Target& target) {
  if (table.read("triple", target.compiler.triple) || target.compiler.cc.empty()) {
    const bool cross = !target.compiler.triple.empty();
    target.compiler.cc = target.compiler.usual_cc();
    target.compiler.cxx = cxx_beside(target.compiler.cc);
    target.compiler.tools.clear();
    target.compiler.libraries = cross ? "/usr/" + target.compiler.triple + "/lib" : "";
    target.machine = target.compiler.triple.substr(0, target.compiler.triple.find('-'));
    target.compiler.debian_architecture.clear();
    target.twin.clear();
  }
  if (read_program(table, "cc", target.compiler.cc)) {
    // The twin would differ in its compiler too.
    target.twin.clear();
    target.compiler.cxx = cxx_beside(target.compiler.cc);
  }
  read_program(table, "cxx", target.compiler.cxx);
  read_program(table, "emulator", target.executor.emulator);
  // Whatever runs under an emulator needs libraries of its own.
  target.compiler.is_cross = target.executor.is_emulated();
  table.read("machine", target.machine);
  table.read("debian_architecture", target.compiler.debian_architecture);
  table.read("libraries", target.compiler.libraries);
  table.read("prefix", target.compiler.prefix);
  table.read("tools", target.compiler.tools);
  table.read("cpu", target.executor.cpu);
  table.read("link_flags", target.compiler.link_flags);
  table.read("twin", target.twin);
  table.read("twin_flags", target.twin_flags);
  table.read("emulator_arguments", target.executor.emulator_arguments);
  // The flags that a target starts with make it what it is, so more only add to them.
  if (Strings more; table.read("flags", more)) {
    append(target.compiler.flags, more);
  }
  if (table.read("slowdown", target.executor.slowdown) && !(target.executor.slowdown >= 1)) {
    table.reject("slowdown", "must be 1 or more");
  }
}

}  // namespace archmatrix
