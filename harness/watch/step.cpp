#include "harness/watch/step.h"

namespace archmatrix {
namespace {

std::string_view parent_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

}  // namespace

void Changes::add(const std::string& path, Extent extent) {
  Extent& known = paths_.try_emplace(path, extent).first->second;
  known = std::max(known, extent);
  if (extent == kShape) {
    reshaped_folders_.emplace(parent_of(path));
  }
}

void Changes::add_outputs(const Step& step) {
  for (const std::string& output : step.outputs) {
    add(output);
  }
}

bool Changes::covers(std::string_view path) const {
  while (!path.empty() && !paths_.contains(path)) {
    path = parent_of(path);
  }
  return !path.empty();
}

bool Changes::covers_an_output(const Step& step) const {
  return std::any_of(step.outputs.begin(), step.outputs.end(),
                     [&](const std::string& output) { return covers(output); });
}

bool Changes::affects(const Input& input) const {
  if (const auto change = paths_.find(input.path); change != paths_.end()) {
    return change->second == kShape || input.look != Look::kPresence;
  }
  return covers(parent_of(input.path)) ||
         (input.look == Look::kListing && reshaped_folders_.contains(input.path));
}

bool Changes::reach(const Step& step, const InputTable& table) const {
  return !empty() &&
         (covers_an_output(step) || std::any_of(step.inputs.begin(), step.inputs.end(),
                                                [&](InputId id) { return affects(table[id]); }));
}

void propagate(const std::vector<Step>& steps, const InputTable& table, std::vector<bool>& marked,
               Changes& changes) {
  std::unordered_map<InputId, std::vector<size_t>> readers;
  for (size_t index = 0; index < steps.size(); ++index) {
    if (marked[index]) {
      changes.add_outputs(steps[index]);
    }
    for (const InputId id : steps[index].inputs) {
      readers[id].push_back(index);
    }
  }
  // Each round takes only what the last one added.
  for (Changes latest = changes; !latest.empty();) {
    Changes next;
    const auto mark = [&](size_t index) {
      if (!marked[index]) {
        marked[index] = true;
        next.add_outputs(steps[index]);
        changes.add_outputs(steps[index]);
      }
    };
    for (const auto& [id, indexes] : readers) {
      if (latest.affects(table[id])) {
        std::for_each(indexes.begin(), indexes.end(), mark);
      }
    }
    for (size_t index = 0; index < steps.size(); ++index) {
      if (!marked[index] && latest.covers_an_output(steps[index])) {
        mark(index);
      }
    }
    latest = std::move(next);
  }
}

}  // namespace archmatrix
