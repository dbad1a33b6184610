#include <fcntl.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "harness/helper/roles.h"
#include "runtime/protocol/helper.h"
#include "runtime/protocol/variables.h"

namespace archmatrix::helper {
namespace {

struct Purpose {
  bool links = false;
  bool links_program = false;
  bool links_statically = false;
  bool links_dynamically = false;
};

Purpose purpose_of(char** arguments) {
  bool has_input = false;
  bool stops_early = false;
  bool is_static = false;
  bool has_libc = true;
  bool is_library = false;
  for (; *arguments != nullptr; ++arguments) {
    const std::string_view word = *arguments;
    has_input = has_input || !word.starts_with('-') || word == "-";
    is_static = is_static || word == "-static" || word == "--static" || word == "-static-pie";
    is_library = is_library || word == "-shared";
    for (const char* option : {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "-r"}) {
      stops_early = stops_early || word == option;
    }
    // The runtime cannot be linked into a program without the C library.
    has_libc = has_libc && word != "-nostdlib" && word != "-nodefaultlibs";
  }
  const bool links = has_input && !stops_early;
  return {links, links && !is_library, links && is_static && has_libc, links && !is_static};
}

size_t count_of(std::string_view part, std::string_view bytes) {
  size_t count = 0;
  for (size_t at = bytes.find(part); at != bytes.npos; at = bytes.find(part, at + 1)) {
    ++count;
  }
  return count;
}

// Whether an object or library of the project's came from another compiler than this. Every
// compiler adds the first of these sections, and a lens's adds the second.
bool names_foreign_code(char** arguments) {
  constexpr std::string_view kComment(".comment\0", 9);
  constexpr std::string_view kCommandLine(".GCC.command.line\0", 18);
  for (const char* previous = ""; *arguments != nullptr; previous = *arguments++) {
    const std::string_view word = *arguments;
    if (word.starts_with('/') || std::string_view(previous) == "-o" ||
        !(word.ends_with(".o") || word.ends_with(".a") || word.ends_with(".so") ||
          word.find(".so.") != word.npos)) {
      continue;
    }
    const std::string bytes = read_all(Descriptor(open(*arguments, O_RDONLY)).get());
    if (count_of(kComment, bytes) > count_of(kCommandLine, bytes)) {
      return true;
    }
  }
  return false;
}

void leave_out(std::string_view word, char** arguments) {
  char** kept = arguments;
  for (; *arguments != nullptr; ++arguments) {
    if (word != *arguments) {
      *kept++ = *arguments;
    }
  }
  *kept = nullptr;
}

}  // namespace

Descriptor wait_for_core() {
  const char* socket = std::getenv(protocol::kCoreSocketVariable);
  Descriptor connection = socket ? connect_to(socket) : Descriptor();
  std::string granted;
  read_some(connection.get(), granted);
  return connection;
}

int compile(const std::string& own_path, char** arguments) {
  const std::string recipe_path = own_path + protocol::kRecipeSuffix;
  std::string recipe = read_all(Descriptor(open(recipe_path.c_str(), O_RDONLY)).get());
  Purpose purpose = purpose_of(arguments);
  std::vector<char*> command;
  std::vector<char*> after;
  const char* preparation = nullptr;
  const char* precompiled_store = nullptr;
  std::vector<char*> defaults;
  for (size_t start = 0; start < recipe.size(); start += std::strlen(&recipe[start]) + 1) {
    using enum protocol::RecipeEntry;
    const auto kind = static_cast<protocol::RecipeEntry>(recipe[start]);
    char* word = &recipe[start + 1];
    if (kind == kCommand) {
      command.push_back(word);
    } else if (kind == kDefault) {
      command.push_back(word);
      defaults.push_back(word);
    } else if (kind == kExcluded) {
      leave_out(word, arguments);
      purpose = purpose_of(arguments);
    } else if (kind == kEnvironment) {
      putenv(word);
    } else if (kind == kPrecompiled && !purpose.links) {
      precompiled_store = word;
    } else if (kind == kBeforeStatic && purpose.links_statically) {
      preparation = word;
    } else if (kind == kAlways || (kind == kLinking && purpose.links) ||
               (kind == kProgram && purpose.links_program) ||
               (kind == kLensMark && purpose.links && !names_foreign_code(arguments)) ||
               (kind == kDynamic && purpose.links_dynamically) ||
               (kind == kStatic && purpose.links_statically)) {
      after.push_back(word);
    }
  }
  if (command.empty()) {
    std::fprintf(stderr, "archmatrix: cannot read %s\n", recipe_path.c_str());
    return 2;
  }

  std::string precompiled;
  if (precompiled_store != nullptr) {
    std::vector<char*> compiler = command;
    compiler.insert(compiler.end(), after.begin(), after.end());
    precompiled = precompiled_folder(precompiled_store, compiler, arguments);
  }
  if (!precompiled.empty()) {
    command.push_back(precompiled.insert(0, "-isystem").data());
  }
  for (; *arguments != nullptr; ++arguments) {
    command.push_back(*arguments);
  }
  command.insert(command.end(), after.begin(), after.end());

  if (preparation != nullptr) {
    const Descriptor core = wait_for_core();
    if (std::system(preparation) != 0) {
      std::fputs("archmatrix: cannot compile the runtime for a static link\n", stderr);
      return 2;
    }
  }
  return run_compiler(command, defaults);
}

}  // namespace archmatrix::helper
