// Sorts the system calls of a tree of processes into traces: what each part of it read and wrote.
#pragma once

#include <memory>
#include <unordered_set>

#include "harness/watch/step.h"
#include "harness/watch/system_call.h"

namespace archmatrix {

struct Trace {
  struct Written {
    std::string path;
    std::string version;  // before the first write
  };

  std::unordered_set<InputId> inputs = {};
  // What it tried to write, by name.
  std::map<std::string, Written> written = {};
  // The files that it created. Reading these adds no input.
  std::set<std::string, std::less<>> own = {};
  std::string doubt = {};
  std::string command = {};
  int forks = 0;
  bool has_succeeded = false;
};

// Call this once the trace's processes have ended: an output is what is not now as it was before.
Step step_of(const Trace& trace, const InputTable& table);

struct TraceSetting {
  // Folders of the harness's own, whose files are neither inputs nor outputs.
  std::vector<fs::path> ignored;
  // A folder that is new and empty in each run. Its paths are named "$TMPDIR/...".
  fs::path temporary = {};
  // Each child of the first process gets a trace of its own, as suits Ninja.
  bool splits_children = false;
  // The first process uses stat() only to learn whether a file is there.
  bool stats_only_find = false;
};

class Tracer {
 public:
  Tracer(InputTable& table, TraceSetting setting) : table_(table), setting_(std::move(setting)) {}

  void hear(const SystemCall& call);
  // Ends the traces, of which the first is the first process's, and begins anew.
  std::vector<Trace> take();

  // Between these, what the compiler's processes do also goes into a trace of its own. False if the
  // process is not one of ours.
  bool open_compilation(pid_t compiler);
  Trace close_compilation(pid_t compiler);
  // For work that was done on the process's behalf.
  void add_inputs(pid_t task, const Inputs& inputs);

 private:
  struct Task {
    size_t trace = 0;
    bool leads_trace = false;
    std::shared_ptr<Trace> compilation = {};
    bool has_called_exec = false;
  };

  Task& task_of(pid_t id);
  Trace& trace_of(const Task& task);
  void hear_exit(const SystemCall& call, const Task& task);
  void hear_path(pid_t id, const Task& task, const SystemCall::Path& path);
  void hear_write(const Task& task, PathUse use, const std::string& path);
  void look(const Task& task, Look look, const std::string& path);
  void doubt(const Task& task, const std::string& reason);
  bool is_ignored(std::string_view path) const;
  std::string name_of(const std::string& path) const;

  InputTable& table_;
  TraceSetting setting_;
  PathResolver resolver_;
  pid_t first_ = 0;
  std::unordered_map<pid_t, Task> tasks_;
  std::deque<Trace> traces_{1};
};

}  // namespace archmatrix
