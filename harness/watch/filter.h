// The seccomp filter that decides which system calls the watcher hears.
#pragma once

#include <string>

namespace archmatrix {

// A BPF program as the kernel takes it. Empty where calls cannot be watched.
const std::string& watch_filter();

}  // namespace archmatrix
