#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <climits>
#include <cstdio>

#include "harness/helper/roles.h"
#include "harness/support/socket.h"
#include "runtime/protocol/helper.h"
#include "runtime/protocol/variables.h"

namespace archmatrix::helper {
namespace {

struct CompilerRun {
  int exit_code = 0;
  std::string output;
  std::string errors;
};

// The variables that GCC, clang and binutils document, by the start of their names.
constexpr std::string_view kCompilerVariables[] = {"PATH=",
                                                   "PWD=",
                                                   "LANG",
                                                   "LC_",
                                                   "CPATH=",
                                                   "C_INCLUDE_PATH=",
                                                   "CPLUS_INCLUDE_PATH=",
                                                   "OBJC",
                                                   "GCC_",
                                                   "CLANG_",
                                                   "CCC_",
                                                   "COMPILER_",
                                                   "LIBRARY_PATH=",
                                                   "DEPENDENCIES_OUTPUT=",
                                                   "SUNPRO_",
                                                   "LD",
                                                   "GNU",
                                                   "COLLECT_",
                                                   "SOURCE_DATE_EPOCH="};

std::string compiler_variables() {
  std::vector<std::string> found;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (std::any_of(std::begin(kCompilerVariables), std::end(kCompilerVariables),
                    [&](std::string_view start) { return variable.starts_with(start); })) {
      found.emplace_back(variable);
    }
  }
  std::sort(found.begin(), found.end());
  // The mask decides the modes of the outputs.
  const mode_t mask = umask(0);
  umask(mask);
  std::string text = std::to_string(mask) + '\0';
  for (const std::string& variable : found) {
    text += variable + '\0';
  }
  return text;
}

bool reads_standard_input(const std::vector<char*>& command) {
  return std::adjacent_find(
             command.begin(), command.end(), [](std::string_view option, std::string_view word) {
               return word == "/dev/stdin" || (word == "-" && option != "-o" && option != "-MF");
             }) != command.end();
}

// Whether its results may rest on something that is not a file: a pipe, the processor, or any
// variable that a plug-in or a specs file cares to read.
bool has_hidden_inputs(const std::vector<char*>& command) {
  return reads_standard_input(command) ||
         std::any_of(command.begin(), command.end(), [](std::string_view word) {
           return word.starts_with("/dev/fd/") || word.starts_with("/proc/") ||
                  word.ends_with("=native") || word.starts_with("-fplugin") ||
                  word.find("-specs") != word.npos || word == "-wrapper";
         });
}

std::string read_back(const Descriptor& file) {
  lseek(file.get(), 0, SEEK_SET);
  return read_all(file.get());
}

CompilerRun run_captured(std::vector<char*> command, const Descriptor& input) {
  const Descriptor output(memfd_create("output", MFD_CLOEXEC));
  const Descriptor errors(memfd_create("errors", MFD_CLOEXEC));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (input) {
    lseek(input.get(), 0, SEEK_SET);
    posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
  }
  posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.get(), STDERR_FILENO);
  command.push_back(nullptr);
  pid_t compiler = 0;
  const int problem =
      posix_spawn(&compiler, command[0], &actions, nullptr, command.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (problem != 0) {
    return {127, "",
            std::string("archmatrix: cannot start ") + command[0] + ": " + std::strerror(problem) +
                "\n"};
  }
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(compiler, &status, 0));
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), read_back(output),
          read_back(errors)};
}

// Most of the failures in a configure script are of these kinds, which no flag of ours causes.
bool lacks_something(const std::string& errors) {
  return errors.find("No such file or directory") != errors.npos ||
         errors.find("undefined reference to") != errors.npos;
}

CompilerRun compile_with_defaults(std::vector<char*> command, const std::vector<char*>& defaults) {
  const Descriptor input(reads_standard_input(command) ? memfd_create("input", MFD_CLOEXEC) : -1);
  if (input) {
    write_all(input.get(), read_all(STDIN_FILENO));
  }
  const Descriptor core = wait_for_core();
  unsetenv(protocol::kCoreSocketVariable);
  CompilerRun run = run_captured(command, input);
  if (run.exit_code == 0 || lacks_something(run.errors)) {
    return run;
  }
  // The defaults are the recipe's own words, so they are told apart by their addresses.
  std::erase_if(command,
                [&](char* word) { return std::count(defaults.begin(), defaults.end(), word); });
  const bool has_own_level = std::any_of(
      command.begin(), command.end(), [](std::string_view word) { return word.starts_with("-O"); });
  const bool reads_pipe = std::any_of(command.begin(), command.end(), [](std::string_view word) {
    return word.starts_with("/dev/fd/");
  });
  return has_own_level || reads_pipe ? run : run_captured(command, input);
}

}  // namespace

int run_compiler(const std::vector<char*>& command, const std::vector<char*>& defaults) {
  const char* socket = std::getenv(protocol::kWatchSocketVariable);
  char folder[PATH_MAX];
  const bool asks =
      socket != nullptr && !has_hidden_inputs(command) && getcwd(folder, sizeof folder) != nullptr;
  const Descriptor watcher = asks ? connect_to(socket) : Descriptor();
  Message printed;
  if (watcher) {
    Message request{folder, compiler_variables()};
    request.insert(request.end(), command.begin(), command.end());
    write_all(watcher.get(), {&protocol::kCompileRequest, 1});
    send_message(watcher.get(), request);
    printed = receive_message(watcher.get());
  }
  int exit_code = 0;
  if (printed.size() != 2) {
    CompilerRun run = compile_with_defaults(command, defaults);
    exit_code = run.exit_code;
    printed = {std::move(run.output), std::move(run.errors)};
    if (watcher) {
      send_message(watcher.get(), exit_code == 0 ? printed : Message{});
    }
  }
  read_all(watcher.get());
  write_all(STDOUT_FILENO, printed[0]);
  write_all(STDERR_FILENO, printed[1]);
  return exit_code;
}

}  // namespace archmatrix::helper
