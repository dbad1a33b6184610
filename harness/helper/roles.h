// The jobs of archmatrix-helper. It is static, so that a test's LD_PRELOAD cannot reach it.
#pragma once

#include <string>
#include <vector>

#include "harness/support/descriptor.h"

namespace archmatrix::helper {

// Runs a command, and outlives it to end whatever it left behind.
int supervise(const char* folder, char** command);
// Stands in for a test under CTest: the harness runs the test when it is its turn.
int stand_in(const char* socket, const char* number);
// Becomes the command, with its system calls reported to the harness if the kernel allows.
int watch(const char* socket, char** command);
// Acts as a target's C or C++ compiler.
int compile(const std::string& own_path, char** arguments);

// Runs the compiler, unless the watcher has its results from an earlier time. If it fails with the
// default flags, it is run again without them.
int run_compiler(const std::vector<char*>& command, const std::vector<char*>& defaults);

// A folder for the include path that holds GoogleTest's header, precompiled for these arguments.
// Empty if the compilation would not gain, or might differ.
std::string precompiled_folder(const char* store, std::vector<char*> compiler, char** arguments);

// Holds one of the run's cores for as long as the result is open.
Descriptor wait_for_core();

// Closed if nobody listens. It stays open across exec.
Descriptor connect_to(const char* socket);

}  // namespace archmatrix::helper
