#include "harness/project/incremental_build.h"

#include "harness/support/cache.h"
#include "harness/watch/watch.h"
#include "runtime/protocol/variables.h"

namespace archmatrix {
namespace {

// After this many builds that met leftovers, the next is a clean one.
constexpr int kMostRounds = 3;

bool is_in_tree(std::string_view name) {
  return (is_under(name, kSourceCopy) || is_under(name, kOutsideCopy) ||
          is_under(name, kBuildFolder)) &&
         !(is_under(name, kHistoryCopy) && name != kHistoryCopy);
}

Step build_step_of(const Trace& trace, const InputTable& table) {
  Step step = step_of(trace, table);
  for (const std::string& output : step.outputs) {
    // A file outside the tree may have been overwritten since, for instance by another target's
    // build.
    if (output.starts_with('/') && !is_inside(output, cache_folder())) {
      step.doubt = "it writes " + output;
    }
  }
  std::erase_if(step.outputs, std::not_fn(is_in_tree));
  return step;
}

bool reach_any(const Changes& changes, const std::vector<Step>& steps, const InputTable& table) {
  return std::any_of(steps.begin(), steps.end(),
                     [&](const Step& step) { return changes.reach(step, table); });
}

bool reach_configuration(const Changes& changes, const WorkspaceRecord& record) {
  return reach_any(changes, record.configuration.steps, record.table) ||
         std::any_of(record.configuration.files.begin(), record.configuration.files.end(),
                     [&](const auto& file) { return changes.covers(file.first); });
}

template <typename Item>
void merge_into(std::vector<Item>& list, const std::vector<Item>& more) {
  list.insert(list.end(), more.begin(), more.end());
  std::sort(list.begin(), list.end());
  list.erase(std::unique(list.begin(), list.end()), list.end());
}

}  // namespace

IncrementalBuild::IncrementalBuild(BuildTree& tree, WorkspaceRecord& record,
                                   std::string circumstances, std::string goal)
    : tree_(tree),
      record_(record),
      build_(record.build),
      circumstances_(std::move(circumstances)),
      goal_(std::move(goal)) {}

// Only inputs outside the workspace are compared here. One inside may have been half written when
// the step read it, so those are checked against the list of changes.
bool IncrementalBuild::is_stale(const Step& step) const {
  return !step.doubt.empty() ||
         std::any_of(step.inputs.begin(), step.inputs.end(), [&](InputId id) {
           return record_.table[id].is_outside() && !record_.table.holds(id);
         });
}

void IncrementalBuild::prepare() {
  const Snapshot now = tree_.snapshot();
  const Changes changed = tree_.mirror().changes(now);
  const auto stale = [&](const Step& step) { return is_stale(step); };
  const ConfigurationRecord& configuration = record_.configuration;
  if (configuration.circumstances != circumstances_ || reach_configuration(changed, record_) ||
      std::any_of(configuration.steps.begin(), configuration.steps.end(), stale)) {
    return start_afresh(now, changed);
  }
  // What tests, or a run that was killed, have done to the tree.
  Changes disturbed;
  Changes files = changed;
  for (const std::string& name : differences(record_.tree, now)) {
    disturbed.add(name);
    files.add(name);
  }
  const auto is_lost = [&](const Step& step) {
    return is_stale(step) || disturbed.covers_an_output(step);
  };
  std::vector<bool> marked(build_.edges.size());
  std::transform(build_.edges.begin(), build_.edges.end(), marked.begin(), is_lost);
  is_current_ = build_.goal == goal_ && std::count(marked.begin(), marked.end(), true) == 0 &&
                !is_lost(build_.driver) && !changed.reach(build_.driver, record_.table) &&
                std::none_of(build_.commands.begin(), build_.commands.end(), is_lost) &&
                !reach_any(changed, build_.commands, record_.table) &&
                !reach_any(changed, build_.edges, record_.table);
  if (is_current_) {
    put_back(files);
  } else if (build_.edges.empty() || !build_.driver.doubt.empty() ||
             files.covers_an_output(build_.driver)) {
    undo_all(files);
  } else {
    undo(marked, changed, files);
  }
}

void IncrementalBuild::start_afresh(const Snapshot& now, const Changes& changed_sources) {
  is_current_ = false;
  has_old_notes_ = false;
  kept_edges_ = 0;
  tree_.reset(now, changed_sources);
  record_.configuration.start = file_time_now(record_.table.path_of(""));
}

void IncrementalBuild::stop_watching() {
  watches_ = false;
  was_disturbed_ = false;
  start_afresh(tree_.snapshot(), {});
}

void IncrementalBuild::undo(std::vector<bool> marked, Changes changes, Changes files) {
  for (size_t index = 0; index < marked.size(); ++index) {
    marked[index] = marked[index] || build_.rerun.contains(build_.edges[index].command);
  }
  for (const Step& command : build_.commands) {
    changes.add_outputs(command);
  }
  propagate(build_.edges, record_.table, marked, changes);
  std::vector<Step> kept;
  for (size_t index = 0; index < marked.size(); ++index) {
    if (marked[index]) {
      build_.owed.insert(build_.edges[index].command);
    } else {
      kept.push_back(std::move(build_.edges[index]));
    }
  }
  build_ = {.edges = std::move(kept),
            .driver = {.outputs = build_.driver.outputs},
            .owed = build_.owed,
            .rerun = build_.rerun};
  kept_edges_ = build_.edges.size();
  has_old_notes_ = true;
  for (const auto& [name, extent] : changes.paths()) {
    files.add(name);
  }
  // Ninja makes its folders again as it needs them.
  std::erase_if(build_.driver.outputs, [&](const std::string& name) { return files.covers(name); });
  put_back(files);
}

void IncrementalBuild::undo_all(Changes files) {
  for (const std::vector<Step>* steps : {&build_.edges, &build_.commands}) {
    for (const Step& step : *steps) {
      files.add_outputs(step);
    }
  }
  files.add_outputs(build_.driver);
  build_ = {.rerun = build_.rerun};
  kept_edges_ = 0;
  put_back(files);
  tree_.renew_configuration();
}

void IncrementalBuild::put_back(const Changes& files) {
  // If this is cut short, the next run must not take the tree for a configured one.
  const std::string circumstances = std::exchange(record_.configuration.circumstances, "");
  undone_ = files;
  if (tree_.put_back(files)) {
    record_.configuration.circumstances = circumstances;
  } else {
    start_afresh(tree_.snapshot(), {});
  }
}

void IncrementalBuild::end_configuration() {
  tree_.keep_configuration();
  record_.configuration.circumstances = circumstances_;
}

ProcessResult IncrementalBuild::run(const Command& command, Division division) {
  const std::string identity = digest({digest(command.arguments), command.folder});
  if (is_current_) {
    const auto said = std::find_if(
        build_.transcript.begin() + static_cast<ptrdiff_t>(commands_run_), build_.transcript.end(),
        [&](const auto& entry) { return entry.first == identity; });
    if (said != build_.transcript.end()) {
      commands_run_ = static_cast<size_t>(said - build_.transcript.begin()) + 1;
      ProcessResult ran;
      ran.output = said->second;
      return ran;
    }
    is_current_ = false;
    undo_all({});
    throw BuildMustRestart{};
  }
  build_.goal.clear();
  const fs::path workspace = record_.table.path_of("");
  const char* core_socket = std::getenv(protocol::kCoreSocketVariable);
  Watch watch(sockets_.path() / "watch", record_.table, record_.store,
              {.ignored = {sockets_.path(), core_socket == nullptr ? sockets_.path() : core_socket,
                           workspace / kWorkspaceScratch},
               .splits_children = division == Division::kNinjaEdges,
               .stats_only_find = division == Division::kWholeOfGenerator});
  Command watched = command;
  if (watches_) {
    watched.arguments = watch.watching(command.arguments);
  }
  ProcessResult ran = archmatrix::run(watched);
  // A server that a build starts, such as a compiler cache's, cannot outlive its watcher.
  const bool has_survivors = std::exchange(ran.survivors, nullptr) != nullptr;
  was_disturbed_ = was_disturbed_ || watch.was_disturbed();
  std::vector<Trace> traces = watch.take();
  if (has_survivors) {
    traces.front().doubt = "it leaves a process running";
  }
  if (!is_configured()) {
    record_.configuration.steps.push_back(build_step_of(traces.front(), record_.table));
    return ran;
  }
  if (division == Division::kNinjaEdges) {
    record_ninja(traces);
  } else {
    build_.commands.push_back(build_step_of(traces.front(), record_.table));
  }
  // Dependencies that Ninja remembers from earlier builds can form a cycle that a clean build does
  // not have.
  if (division == Division::kNinjaEdges && has_old_notes_ && !ran.succeeded() &&
      mentions(ran.output, "dependency cycle: ")) {
    start_afresh(tree_.snapshot(), {});
    throw BuildMustRestart{};
  }
  has_failed_ = has_failed_ || !ran.succeeded();
  build_.transcript.emplace_back(identity, ran.output);
  return ran;
}

void IncrementalBuild::record_ninja(const std::vector<Trace>& traces) {
  const Step driver = build_step_of(traces.front(), record_.table);
  merge_into(build_.driver.inputs, driver.inputs);
  merge_into(build_.driver.outputs, driver.outputs);
  build_.driver.doubt += driver.doubt;
  std::map<std::string, int> writers;
  for (auto trace = traces.begin() + 1; trace != traces.end(); ++trace) {
    for (const auto& [name, file] : trace->written) {
      ++writers[name];
    }
  }
  for (auto trace = traces.begin() + 1; trace != traces.end(); ++trace) {
    Step edge = build_step_of(*trace, record_.table);
    for (const auto& [name, file] : trace->written) {
      // One edge may create a file that another consumes and deletes.
      if (writers[name] > 1 && is_in_tree(name) && file.version == kAbsent) {
        add_once(edge.outputs, name);
      }
      if (!trace->has_succeeded && is_in_tree(name)) {
        attempted_.add(name);
      }
    }
    if (!trace->has_succeeded) {
      edge.doubt = "it failed";
    }
    build_.owed.erase(edge.command);
    build_.edges.push_back(std::move(edge));
  }
}

void IncrementalBuild::discard(const Strings& names) {
  Changes changes;
  for (const std::string& name : names) {
    if (is_in_tree(name) && file_version(record_.table.path_of(name)) != kAbsent) {
      changes.add(name);
    }
  }
  // The edges that are left from an earlier build: a clean one would not have reached them.
  const auto kept_end = build_.edges.begin() + static_cast<ptrdiff_t>(kept_edges_);
  std::vector<Step> kept(build_.edges.begin(), kept_end);
  std::vector<bool> marked(kept.size());
  propagate(kept, record_.table, marked, changes);
  for (size_t index = 0; index < kept.size(); ++index) {
    if (marked[index]) {
      build_.edges[index].doubt = "it was discarded";
    }
  }
  build_.commands.push_back({.doubt = "it failed"});
  for (const auto& [name, extent] : changes.paths()) {
    remove_tree(record_.table.path_of(name));
    build_.commands.back().outputs.push_back(name);
  }
}

void IncrementalBuild::note_own_file(const std::string& name) {
  build_.commands.push_back({.outputs = {name}, .doubt = "the harness made it"});
}

bool IncrementalBuild::finish() {
  commands_run_ = 0;
  if (is_current_ || !is_configured()) {
    return true;
  }
  record_unclaimed_files();
  const bool has_failed = std::exchange(has_failed_, false);
  if (kept_edges_ > 0 && undo_conflicts()) {
    attempted_ = {};
    return false;
  }
  // Ninja did not rerun an edge that we undid, so its own log is misleading and must go too.
  if (!has_failed && goal_ == kWholeBuild && !build_.owed.empty()) {
    undo_all({});
    return false;
  }
  drop_repeated_edges();
  build_.goal = has_failed ? "" : goal_;
  return true;
}

// The watcher should have seen every write. If it has not, no part of the build can be kept without
// the rest.
void IncrementalBuild::record_unclaimed_files() {
  Changes claimed;
  for (const std::vector<Step>* steps : {&build_.edges, &build_.commands}) {
    for (const Step& step : *steps) {
      claimed.add_outputs(step);
    }
  }
  const std::set<std::string> of_driver(build_.driver.outputs.begin(), build_.driver.outputs.end());
  Snapshot now = tree_.snapshot();
  for (const std::string& name : differences(record_.tree, now)) {
    if (!claimed.covers(name) && !of_driver.contains(name)) {
      build_.driver.outputs.push_back(name);
      build_.driver.doubt = "nothing was seen to write " + name;
    }
  }
  record_.tree = std::move(now);
}

// Ninja may run an edge that we kept, or one may now make a file that a kept one looked for.
bool IncrementalBuild::undo_conflicts() {
  const auto fresh = build_.edges.begin() + static_cast<ptrdiff_t>(kept_edges_);
  Changes written;
  for (auto edge = fresh; edge != build_.edges.end(); ++edge) {
    written.add_outputs(*edge);
  }
  std::vector<bool> marked(build_.edges.size());
  for (size_t index = 0; index < kept_edges_; ++index) {
    const Step& edge = build_.edges[index];
    marked[index] = edge.doubt.empty() &&
                    (written.reach(edge, record_.table) || attempted_.covers_an_output(edge));
    const bool has_new_input = std::any_of(edge.inputs.begin(), edge.inputs.end(), [&](InputId id) {
      const Input& input = record_.table[id];
      return written.affects(input) && !contains(edge.outputs, input.path);
    });
    if (marked[index] && !has_new_input) {
      build_.rerun.insert(edge.command);
    }
  }
  // Ninja may have configured the project again, on top of the old cache entries.
  const bool is_reconfigured =
      std::any_of(written.paths().begin(), written.paths().end(), [&](const auto& file) {
        return record_.configuration.files.contains(file.first) && !undone_.covers(file.first);
      });
  if (!is_reconfigured && std::count(marked.begin(), marked.end(), true) == 0) {
    return false;
  }
  if (is_reconfigured || ++rounds_ == kMostRounds) {
    start_afresh(Snapshot(record_.tree), {});
    return true;
  }
  for (size_t index = 0; index < marked.size(); ++index) {
    marked[index] = marked[index] || !build_.edges[index].doubt.empty();
  }
  undo(marked, {}, {});
  return true;
}

// An edge that Ninja runs every time, and that found nothing to do, adds only what it read.
void IncrementalBuild::drop_repeated_edges() {
  std::map<std::string, size_t> places;
  std::vector<Step> edges;
  for (Step& edge : build_.edges) {
    const auto [place, is_new] = places.try_emplace(edge.command, edges.size());
    if (is_new || !edge.outputs.empty()) {
      edges.push_back(std::move(edge));
    } else {
      merge_into(edges[place->second].inputs, edge.inputs);
      edges[place->second].doubt += edge.doubt;
    }
  }
  build_.edges = std::move(edges);
}

std::optional<Changes> reach_of(Changes changes, const WorkspaceRecord& record) {
  if (reach_configuration(changes, record)) {
    return std::nullopt;
  }
  std::vector<Step> steps = record.build.edges;
  steps.insert(steps.end(), record.build.commands.begin(), record.build.commands.end());
  std::vector<bool> marked(steps.size());
  propagate(steps, record.table, marked, changes);
  return changes;
}

}  // namespace archmatrix
