#include "harness/cli/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>

#include "harness/support/process.h"

namespace archmatrix {
namespace {

constexpr const char* kClearLine = "\r\033[K";

}  // namespace

TerminalStyle style_of(int descriptor) {
  Environment environment = current_environment();
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || environment["TERM"] == "dumb") {
    return {};
  }
  return {.colour = environment["NO_COLOR"].empty(), .width = size.ws_col > 0 ? size.ws_col : 80U};
}

void Progress::finish() const {
  if (width_ != 0) {
    write_all(STDERR_FILENO, kClearLine);
  }
}

void Progress::enters(const std::string& target, const std::string& stage) {
  const std::lock_guard lock(mutex_);
  lanes_[target].stage = stage;
  if (width_ == 0 && stage != "preparing") {
    say(target, stage);
  }
  draw();
}

void Progress::will_run(const std::string& target, size_t tests) {
  const std::lock_guard lock(mutex_);
  lanes_[target] = {.total = tests};
  if (width_ == 0) {
    say(target, fmt::format("running {} test{}", tests, tests == 1 ? "" : "s"));
  }
  draw();
}

void Progress::has_run(const std::string& target, const std::string& test, Status status) {
  const std::lock_guard lock(mutex_);
  Lane& lane = lanes_[target];
  ++lane.done;
  constexpr size_t kMostAnnounced = 3;
  if (++lane.tally.counts[status] <= kMostAnnounced && fails_run(status)) {
    say(target, fmt::format("{} {}", info(status).name, one_line(test)));
  }
  draw();
}

void Progress::reruns(const std::string& target, std::string_view why) {
  const std::lock_guard lock(mutex_);
  say(target, fmt::format("running again: {}", one_line(why)));
  draw();
}

void Progress::investigates(const std::string& what) {
  constexpr std::chrono::seconds kShortestPause(5);
  const std::lock_guard lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (width_ != 0) {
    write_all(STDERR_FILENO, kClearLine + valid_utf8(one_line(what).substr(0, width_ - 1)));
  } else if (now - last_investigation_ >= kShortestPause) {
    last_investigation_ = now;
    say("diagnosis", one_line(what));
  }
}

void Progress::leaves(const std::string& target) {
  const std::lock_guard lock(mutex_);
  const std::string tally = lanes_[target].tally.words();
  say(target, "done: " + (tally.empty() ? "no test ran" : tally));
  lanes_.erase(target);
  finished_ = std::min(finished_ + 1, target_count_);
  draw();
}

void Progress::say(const std::string& target, const std::string& news) {
  const Seconds elapsed = std::chrono::steady_clock::now() - start_;
  write_all(STDERR_FILENO, fmt::format("{}[{:6.1f} s] {}: {}\n", width_ != 0 ? kClearLine : "",
                                       elapsed.count(), target, news));
}

void Progress::draw() {
  if (width_ == 0) {
    return;
  }
  std::string line = fmt::format("{}/{} targets", finished_, target_count_);
  for (const auto& [target, lane] : lanes_) {
    line += lane.total == 0 ? fmt::format(" | {} {}", target, lane.stage)
                            : fmt::format(" | {} {}/{}", target, lane.done, lane.total);
  }
  write_all(STDERR_FILENO, kClearLine + line.substr(0, width_ - 1));
}

}  // namespace archmatrix
