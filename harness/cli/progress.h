// Shows a run as it goes, on standard error: one line that rewrites itself on a terminal, and
// plain lines anywhere else.
#pragma once

#include <map>

#include "harness/matrix/renderers.h"
#include "harness/run/session.h"

namespace archmatrix {

TerminalStyle style_of(int descriptor);

class Progress : public Observer {
 public:
  explicit Progress(size_t target_count) : target_count_(target_count) {}
  ~Progress() override { finish(); }

  // Leaves the terminal ready for other output.
  void finish() const;

  void enters(const std::string& target, const std::string& stage) override;
  void will_run(const std::string& target, size_t tests) override;
  void has_run(const std::string& target, const std::string& test, Status status) override;
  void reruns(const std::string& target, std::string_view why) override;
  void investigates(const std::string& what) override;
  void leaves(const std::string& target) override;

 private:
  struct Lane {
    std::string stage = {};
    size_t done = 0;
    size_t total = 0;
    Tally tally = {};
  };

  void say(const std::string& target, const std::string& news);
  void draw();

  const size_t target_count_;
  const size_t width_ = style_of(STDERR_FILENO).width;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  std::map<std::string, Lane> lanes_;
  size_t finished_ = 0;
  std::chrono::steady_clock::time_point last_investigation_;
};

}  // namespace archmatrix
