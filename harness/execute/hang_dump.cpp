#include "harness/execute/hang_dump.h"

#include <fmt/core.h>
#include <sys/syscall.h>

#include <csignal>
#include <fstream>

#include "harness/support/interrupt.h"
#include "harness/support/process_tree.h"
#include "harness/support/text.h"
#include "runtime/protocol/journal.h"

namespace archmatrix {
namespace {

constexpr std::chrono::milliseconds kPause{10};
constexpr int kMostPauses = 150;
constexpr size_t kMostThreads = 256;

struct Thread {
  pid_t process;
  pid_t id;
};

bool lists_the_signal(pid_t thread, const std::string& set) {
  return (std::strtoull(status_field(thread, set).c_str(), nullptr, 16) >> (SIGXCPU - 1) & 1) != 0;
}

std::vector<Thread> test_threads(pid_t supervisor) {
  std::vector<Thread> all;
  for (const pid_t process : descendants_of(supervisor)) {
    std::vector<pid_t> threads = threads_of(process);
    std::error_code gone;
    const fs::path program = fs::read_symlink(fmt::format("/proc/{}/exe", process), gone);
    if (program.filename().native().starts_with("qemu-") && threads.size() > 1) {
      // QEMU's own.
      threads.erase(threads.begin() + 1);
    }
    for (const pid_t thread : threads) {
      if (all.size() < kMostThreads && !status_field(thread, "State").starts_with('Z')) {
        all.push_back({process, thread});
      }
    }
  }
  return all;
}

}  // namespace

void dump_threads(pid_t supervisor, const fs::path& journal) {
  write_file(journal.native() + protocol::kTimeoutSuffix, "");
  const std::vector<Thread> threads = test_threads(supervisor);
  std::string records;
  for (const auto& [process, id] : threads) {
    records += fmt::format("{}\t{}\t{}\t{}\n", name_of(protocol::Record::kThread), process, id,
                           one_line(status_field(id, "Name")));
  }
  std::ofstream(journal, std::ios::app) << records;
  Strings awaited;
  for (const auto& [process, id] : threads) {
    if (!lists_the_signal(id, "SigCgt")) {
      continue;
    }
    if (!lists_the_signal(id, "SigBlk")) {
      awaited.push_back(
          fmt::format("{}\t{}\t{}\n", name_of(protocol::Record::kStack), process, id));
    }
    syscall(SYS_tgkill, process, id, SIGXCPU);
    if (status_field(id, "State").starts_with('T')) {
      kill(process, SIGCONT);
    }
  }
  for (int pauses = 0; pauses < kMostPauses && !awaited.empty(); ++pauses) {
    pause_unless_interrupted(kPause);
    const std::string answers = read_file_or_empty(journal);
    std::erase_if(awaited, [&](const std::string& record) { return mentions(answers, record); });
  }
}

}  // namespace archmatrix
