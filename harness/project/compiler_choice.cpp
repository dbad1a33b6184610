#include "harness/project/compiler_choice.h"

#include "harness/targets/compilers.h"

namespace archmatrix {
namespace {

// A value of CC or CXX, such as "ccache clang -std=c11".
struct CompilerCommand {
  std::string program;  // empty if it means the target's usual compiler
  std::string wrapped;  // "cc -std=c11"
};

CompilerCommand parse_compiler(const std::string& text, bool is_cxx) {
  Strings parts = words(text);
  if (parts.size() > 1 &&
      contains({"ccache", "sccache", "distcc"}, fs::path(parts[0]).filename().native())) {
    parts.erase(parts.begin());
  }
  // MPI's wrappers call the target's compiler themselves.
  if (parts.empty() || parts[0].starts_with("mpi")) {
    return {"", text};
  }
  if (find_program(trim(text))) {
    parts = {trim(text)};
  }
  std::string program = std::exchange(parts[0], is_cxx ? "c++" : "cc");
  if (is_usual_compiler(program, "g++")) {
    parts[0] = "c++";
    program.clear();
  } else if (is_usual_compiler(program, "gcc")) {
    parts[0] = "cc";
    program.clear();
  }
  return {program, join(parts, " ")};
}

// The opening, the language and the value of an argument that names a compiler.
std::optional<Strings> compiler_argument(const std::string& argument) {
  static const Pattern form("^((CC|CXX)=|(-D)?CMAKE_(C|CXX)_COMPILER(:[A-Z]+)?=)(.+)$");
  const std::optional<Strings> match = form.match(argument);
  if (!match || match->front() != argument) {
    return std::nullopt;
  }
  return Strings{(*match)[1], mentions((*match)[1], "CXX") ? "CXX" : "CC", match->back()};
}

}  // namespace

void apply_compiler_choice(const Strings& build_arguments, Settings& settings) {
  Environment chosen;
  for (const std::string name : {"CC", "CXX"}) {
    const auto set = settings.environment.find(name);
    const std::string text =
        set == settings.environment.end() ? current_environment()[name] : set->second;
    const auto [program, wrapped] = parse_compiler(text, name == "CXX");
    chosen[name] = program;
    if (!wrapped.empty()) {
      settings.environment[name] = wrapped;
    }
  }
  for (const Strings& arguments : {settings.build_arguments, build_arguments}) {
    for (const std::string& argument : arguments) {
      if (const std::optional<Strings> parts = compiler_argument(argument)) {
        chosen[(*parts)[1]] = parse_compiler((*parts)[2], (*parts)[1] == "CXX").program;
      }
    }
  }
  if (!chosen["CC"].empty() || !chosen["CXX"].empty()) {
    settings.table.use_compilers(chosen["CC"], chosen["CXX"]);
  }
}

Strings with_wrapped_compilers(Strings build_arguments) {
  for (std::string& argument : build_arguments) {
    if (const std::optional<Strings> parts = compiler_argument(argument)) {
      argument = (*parts)[0] + parse_compiler((*parts)[2], (*parts)[1] == "CXX").wrapped;
    }
  }
  return build_arguments;
}

}  // namespace archmatrix
