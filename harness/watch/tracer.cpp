#include "harness/watch/tracer.h"

#include <fmt/core.h>

#include "harness/support/pattern.h"
#include "harness/support/process_tree.h"

namespace archmatrix {
namespace {

constexpr std::string_view kTemporary = "$TMPDIR";
constexpr size_t kMostPaths = 500'000;

bool is_kernels(std::string_view path) {
  return is_under(path, "/proc") || is_under(path, "/sys") ||
         (is_under(path, "/dev") && !is_under(path, "/dev/shm"));
}

// Reading the clock is no system call, but writing it as a date takes the time zone.
bool is_time_zone(std::string_view path) {
  return path == "/etc/localtime" || is_under(path, "/usr/share/zoneinfo");
}

Look look_for(PathUse use) {
  switch (use) {
    case PathUse::kStats:
      return Look::kStatus;
    case PathUse::kReads:
    case PathUse::kModifies:
      return Look::kContent;
    case PathUse::kLists:
      return Look::kListing;
    default:
      return Look::kPresence;
  }
}

// In the workspace, another step may write in a folder that this one made.
bool is_own(const Trace& trace, std::string_view name) {
  const bool is_outside = name.starts_with('/') || name.starts_with(kTemporary);
  while (!trace.own.contains(name)) {
    const size_t slash = name.rfind('/');
    if (!is_outside || slash == 0 || slash == std::string_view::npos) {
      return false;
    }
    name = name.substr(0, slash);
  }
  return true;
}

}  // namespace

Step step_of(const Trace& trace, const InputTable& table) {
  Step step{.doubt = trace.doubt, .command = trace.command};
  for (const InputId id : trace.inputs) {
    // Temporary files have new names each time.
    if (const Input& input = table[id]; !input.is_outside() || !trace.own.contains(input.path)) {
      step.inputs.push_back(id);
    }
  }
  for (const auto& [name, file] : trace.written) {
    if (content_version(file.path) != file.version) {
      step.outputs.push_back(name);
    }
  }
  return step;
}

void Tracer::hear(const SystemCall& call) {
  const Task task = task_of(call.task);
  if (Trace& trace = traces_[task.trace];
      task.leads_trace && task.trace != 0 && trace.command.empty()) {
    trace.command = task.has_called_exec ? digest({command_line_of(call.task)}) : "";
    tasks_[call.task].has_called_exec = call.kind == SystemCall::Kind::kExec;
  }
  for (const SystemCall::Path& path : call.paths) {
    try {
      hear_path(call.task, task, path);
    } catch (const fs::filesystem_error& error) {
      doubt(task, error.what());
    }
  }
  if (call.kind == SystemCall::Kind::kFork) {
    ++traces_[task.trace].forks;
  } else if (call.kind == SystemCall::Kind::kExit) {
    hear_exit(call, task);
  } else if (call.kind == SystemCall::Kind::kNetwork) {
    doubt(task, "it uses the network");
  } else if (call.kind == SystemCall::Kind::kUnknown) {
    doubt(task, fmt::format("it makes system call {}, which is not followed", call.number));
  }
}

Tracer::Task& Tracer::task_of(pid_t id) {
  if (const auto known = tasks_.find(id); known != tasks_.end()) {
    return known->second;
  }
  first_ = first_ == 0 ? id : first_;
  const auto [process, parent] = ancestry_of(id);
  Task task;
  if (id == first_) {
    task.leads_trace = true;
  } else if (process != id && process != 0) {
    task = task_of(process);
    task.leads_trace = false;
  } else if (parent == first_ && setting_.splits_children) {
    task = {traces_.size(), true};
    traces_.emplace_back();
  } else if (parent != 0 && parent != getpid()) {
    task = task_of(parent);
    task.leads_trace = false;
  } else if (setting_.splits_children) {
    doubt(task, "a process outlived the command that started it");
  }
  return tasks_[id] = task;
}

Trace& Tracer::trace_of(const Task& task) {
  return task.compilation ? *task.compilation : traces_[task.trace];
}

// A process that is killed makes no such call, and its id may come round again.
void Tracer::hear_exit(const SystemCall& call, const Task& task) {
  tasks_.erase(call.task);
  if (task.leads_trace) {
    traces_[task.trace].has_succeeded = call.number == 0;
    std::erase_if(tasks_, [&](const auto& other) { return other.second.trace == task.trace; });
  }
}

void Tracer::hear_path(pid_t id, const Task& task, const SystemCall::Path& path) {
  static const Pattern detour("^/(proc/[^/]+/(cwd|root|fd/[0-9]+)|dev/fd/[0-9]+)/.");
  if (is_kernels(path.name) && detour.found_in(path.name)) {
    doubt(task, "it reaches a file through " + path.name);
  }
  if (is_kernels(path.name) || is_ignored(path.name)) {
    return;
  }
  if (is_time_zone(path.name) && (task.compilation || program_of(id).ends_with("/date"))) {
    doubt(task, "it uses the date");
  }
  // A compiler asks for a header's time only to tell whether it has seen that file before.
  const bool only_finds = task.compilation || (setting_.stats_only_find && id == first_);
  const Look kind =
      path.use == PathUse::kStats && only_finds ? Look::kPresence : look_for(path.use);
  if (path.use < PathUse::kConnects && table_.is_installed(path.name)) {
    const Inputs& inputs = table_.look_at_installed(kind, path.name);
    trace_of(task).inputs.insert(inputs.begin(), inputs.end());
    return;
  }
  const ResolvedPath resolved = resolver_.resolve(path.name, path.use < PathUse::kRelinks);
  for (const std::string& link : resolved.links) {
    look(task, Look::kPresence, link);
  }
  look(task, resolved.rest.empty() ? kind : Look::kPresence, resolved.path);
  if (path.use == PathUse::kConnects && file_version(resolved.path) != kAbsent) {
    doubt(task, "it talks to a server at " + resolved.path);
  }
  if (path.is_written() && resolved.rest.empty()) {
    hear_write(task, path.use, resolved.path);
  }
}

void Tracer::hear_write(const Task& task, PathUse use, const std::string& path) {
  if (is_kernels(path) || is_ignored(path)) {
    return;
  }
  const std::string name = name_of(path);
  const std::string version = content_version(path);
  std::error_code absent;
  const fs::file_type type = fs::symlink_status(path, absent).type();
  if (use >= PathUse::kRelinks &&
      (type == fs::file_type::directory || type == fs::file_type::symlink)) {
    resolver_.forget();
  }
  Trace& trace = trace_of(task);
  if (use == PathUse::kMoves && type == fs::file_type::directory && !is_own(trace, name)) {
    doubt(task, "it moves the folder " + path);
  }
  trace.written.try_emplace(name, Trace::Written{path, version});
  if (version == kAbsent || use == PathUse::kOverwrites) {
    trace.own.insert(name);
  }
}

void Tracer::look(const Task& task, Look look, const std::string& path) {
  Trace& trace = trace_of(task);
  std::string name = name_of(path);
  if (is_kernels(path) || is_ignored(path) || is_own(trace, name) ||
      (name == kTemporary && look != Look::kListing)) {
    return;
  }
  if (trace.inputs.size() + trace.written.size() > kMostPaths) {
    return doubt(task, "it uses too many files");
  }
  trace.inputs.insert(table_.add({look, std::move(name), table_.state_of(look, path)}));
}

void Tracer::doubt(const Task& task, const std::string& reason) {
  trace_of(task).doubt = reason;
}

bool Tracer::is_ignored(std::string_view path) const {
  return std::any_of(setting_.ignored.begin(), setting_.ignored.end(),
                     [&](const fs::path& folder) { return is_under(path, folder.native()); }) &&
         (setting_.temporary.empty() || !is_under(path, setting_.temporary.native()));
}

std::string Tracer::name_of(const std::string& path) const {
  const std::string& temporary = setting_.temporary.native();
  return !temporary.empty() && is_under(path, temporary)
             ? std::string(kTemporary) + path.substr(temporary.size())
             : table_.name_of(path);
}

std::vector<Trace> Tracer::take() {
  for (const auto& [id, task] : tasks_) {
    if (task.compilation) {
      traces_[task.trace].doubt = "a compiler was still running";
    }
  }
  std::vector<Trace> traces(std::make_move_iterator(traces_.begin()),
                            std::make_move_iterator(traces_.end()));
  traces_.assign(1, {});
  std::erase_if(tasks_, [&](const auto& task) { return task.first != first_; });
  return traces;
}

bool Tracer::open_compilation(pid_t compiler) {
  const auto task = tasks_.find(compiler);
  if (task == tasks_.end() || task->second.compilation) {
    return false;
  }
  task->second.compilation = std::make_shared<Trace>();
  return true;
}

Trace Tracer::close_compilation(pid_t compiler) {
  const auto task = tasks_.find(compiler);
  if (task == tasks_.end() || !task->second.compilation) {
    return {.doubt = "it was cut short"};
  }
  const std::shared_ptr<Trace> part = std::move(task->second.compilation);
  Trace& whole = traces_[task->second.trace];
  for (const InputId id : part->inputs) {
    if (!is_own(whole, table_[id].path)) {
      whole.inputs.insert(id);
    }
  }
  whole.written.insert(part->written.begin(), part->written.end());
  whole.own.insert(part->own.begin(), part->own.end());
  whole.doubt = part->doubt.empty() ? whole.doubt : part->doubt;
  std::erase_if(tasks_, [&](const auto& other) { return other.second.compilation == part; });
  return std::move(*part);
}

void Tracer::add_inputs(pid_t task, const Inputs& inputs) {
  trace_of(task_of(task)).inputs.insert(inputs.begin(), inputs.end());
}

}  // namespace archmatrix
