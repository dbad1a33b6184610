#include "harness/watch/object_store.h"

#include <fmt/core.h>
#include <sys/syscall.h>

namespace archmatrix {
namespace {

using std::chrono::milliseconds;

// How many versions of one output are kept. Small ones get more, since a configure script builds
// hundreds of programs under one name.
constexpr size_t kVersionsKept = 3;
constexpr uintmax_t kBytesKept = 16 << 20;
constexpr milliseconds kLongestUnused = std::chrono::days(14);

int64_t milliseconds_now() {
  return duration_cast<milliseconds>(std::chrono::system_clock::now().time_since_epoch()).count();
}

// For `#pragma once`, GCC takes two files with the same content and the same time for one.
void add_times_of_twins(InputTable& table, Inputs& inputs) {
  std::map<std::string, std::set<std::string>> by_content;
  for (const InputId id : inputs) {
    if (const Input& input = table[id];
        input.look == Look::kContent && input.state != kAbsent && !table.is_installed(input.path)) {
      by_content[input.state.substr(input.state.find(' ') + 1)].insert(input.path);
    }
  }
  for (const auto& [content, paths] : by_content) {
    for (const std::string& path : paths) {
      if (paths.size() > 1 && fs::is_regular_file(table.path_of(path))) {
        inputs.push_back(
            table.add({Look::kStatus, path, table.state_of(Look::kStatus, table.path_of(path))}));
      }
    }
  }
}

}  // namespace

std::string ObjectStore::key_of(const Strings& request) {
  Strings parts = request;
  // This only narrows the search. The recorded inputs decide whether a compilation can be reused.
  for (size_t index = 3; index < request.size(); ++index) {
    const fs::path file = fs::path(request[0]) / request[index];
    if (std::error_code absent; !request[index].starts_with('-') &&
                                !contains({"-o", "-MF", "-MT", "-MQ"}, request[index - 1]) &&
                                fs::is_regular_file(file, absent)) {
      parts.push_back(file_digest(file));
    }
  }
  return digest(parts);
}

std::optional<Compilation> ObjectStore::recall(const std::string& key) {
  std::vector<Compilation*> candidates;
  {
    const std::lock_guard lock(mutex_);
    for (auto [entry, end] = compilations_.equal_range(key); entry != end; ++entry) {
      candidates.insert(candidates.begin(), &entry->second);
    }
  }
  for (Compilation* candidate : candidates) {
    if (std::all_of(candidate->inputs.begin(), candidate->inputs.end(),
                    [&](InputId id) { return table_.holds(id); })) {
      const std::lock_guard lock(mutex_);
      candidate->last_use = milliseconds_now();
      return *candidate;
    }
  }
  return std::nullopt;
}

void ObjectStore::remember(const std::string& key, const Trace& trace, const Strings& printed) {
  Step step = step_of(trace, table_);
  const auto can_keep = [&](const std::string& name) {
    return !name.starts_with('/') && fs::is_regular_file(fs::symlink_status(table_.path_of(name)));
  };
  if (!step.doubt.empty() || !std::all_of(step.outputs.begin(), step.outputs.end(), can_keep)) {
    return;
  }
  // It makes no difference whether an output was already there.
  std::erase_if(step.inputs, [&](InputId id) {
    const Input& input = table_[id];
    return input.look == Look::kPresence && trace.written.contains(input.path);
  });
  add_times_of_twins(table_, step.inputs);
  Compilation compilation{step.inputs, {}, printed, printed[0].size(), milliseconds_now()};
  for (const std::string& output : step.outputs) {
    compilation.outputs.push_back(keep(output));
    compilation.bytes += fs::file_size(table_.path_of(output));
  }
  const std::lock_guard lock(mutex_);
  compilations_.emplace(key, std::move(compilation));
}

StoredFile ObjectStore::keep(const std::string& name) const {
  const fs::path path = table_.path_of(name);
  StoredFile file{name, file_digest(path), static_cast<unsigned>(fs::status(path).permissions())};
  if (file_digest(folder() / file.digest) != file.digest) {
    const fs::path draft = folder() / fmt::format("draft-{}", syscall(SYS_gettid));
    fs::create_directories(folder());
    fs::remove(draft);
    fs::copy_file(path, draft);
    fs::rename(draft, folder() / file.digest);
  }
  return file;
}

bool ObjectStore::restore(const StoredFile& file) const {
  if (file_digest(folder() / file.digest) != file.digest) {
    return false;
  }
  const fs::path path = table_.path_of(file.name);
  try {
    fs::remove(path);
    copy_file_safely(folder() / file.digest, path);
    fs::permissions(path, fs::perms(file.mode));
  } catch (const fs::filesystem_error&) {
    return false;
  }
  return true;
}

void ObjectStore::prune(std::set<std::string> wanted_digests) {
  const std::lock_guard lock(mutex_);
  std::multimap<int64_t, Compilations::iterator, std::greater<>> newest_first;
  for (auto entry = compilations_.begin(); entry != compilations_.end(); ++entry) {
    newest_first.emplace(entry->second.last_use, entry);
  }
  std::map<std::string, std::pair<size_t, uintmax_t>> kept;
  for (const auto& [last_use, entry] : newest_first) {
    const std::vector<StoredFile>& outputs = entry->second.outputs;
    auto& [versions, bytes] = kept[outputs.empty() ? "" : outputs.front().name];
    bytes += entry->second.bytes + entry->second.inputs.size() * sizeof(Input);
    if ((++versions > kVersionsKept && bytes > kBytesKept) ||
        last_use + kLongestUnused.count() < milliseconds_now()) {
      compilations_.erase(entry);
      continue;
    }
    for (const StoredFile& output : outputs) {
      wanted_digests.insert(output.digest);
    }
  }
  for (const fs::path& file : entries_of(folder())) {
    if (!wanted_digests.contains(file.filename())) {
      fs::remove(file);
    }
  }
}

}  // namespace archmatrix
