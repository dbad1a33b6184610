// Live processes and their threads, as /proc shows them. One that has gone has nothing to show.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace archmatrix {

// In the order in which they were started.
std::vector<pid_t> threads_of(pid_t process);
// Parents before their children.
std::vector<pid_t> descendants_of(pid_t process);
// The process that a thread is a part of, and that process's parent.
std::pair<pid_t, pid_t> ancestry_of(pid_t thread);
// Its arguments, each ended by a NUL.
std::string command_line_of(pid_t process);
// A line of /proc/ID/status, such as "PPid".
std::string status_field(pid_t thread, const std::string& name);

}  // namespace archmatrix
