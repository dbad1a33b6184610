#include "harness/support/process_tree.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "harness/support/files.h"
#include "harness/support/text.h"

namespace archmatrix {
namespace {

std::string read_live_file(const std::string& path) {
  return read_all(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)).get());
}

}  // namespace

std::vector<pid_t> threads_of(pid_t process) {
  std::vector<pid_t> threads;
  std::error_code gone;
  for (fs::directory_iterator entry(fmt::format("/proc/{}/task", process), gone);
       !gone && entry != fs::directory_iterator(); entry.increment(gone)) {
    threads.push_back(std::stoi(entry->path().filename()));
  }
  return threads;
}

std::vector<pid_t> descendants_of(pid_t process) {
  std::vector<pid_t> found{process};
  for (size_t next = 0; next < found.size(); ++next) {
    for (const pid_t thread : threads_of(found[next])) {
      for (const std::string& child :
           words(read_live_file(fmt::format("/proc/{0}/task/{0}/children", thread)))) {
        found.push_back(std::stoi(child));
      }
    }
  }
  found.erase(found.begin());
  return found;
}

std::pair<pid_t, pid_t> ancestry_of(pid_t thread) {
  const std::string status = read_live_file(fmt::format("/proc/{}/status", thread));
  const auto number_after = [&](std::string_view label) {
    const size_t place = status.find(label);
    return place == std::string::npos ? 0 : std::atoi(&status[place + label.size()]);
  };
  return {number_after("\nTgid:"), number_after("\nPPid:")};
}

std::string command_line_of(pid_t process) {
  return read_live_file(fmt::format("/proc/{}/cmdline", process));
}

std::string status_field(pid_t thread, const std::string& name) {
  for (const std::string& line : lines(read_live_file(fmt::format("/proc/{}/status", thread)))) {
    if (line.starts_with(name + ":")) {
      return trim(line.substr(name.size() + 1));
    }
  }
  return "";
}

}  // namespace archmatrix
