#include "harness/plan/passes.h"

namespace archmatrix {

std::string Passes::circumstances_of(const TestCase& test) const {
  // The test is already in its folder when the watcher starts.
  std::error_code absent;
  const fs::path folder = fs::canonical(test.folder, absent);
  return digest({circumstances_, digest(test.command), test.folder, folder, file_version(folder),
                 std::to_string(test.timeout.value_or(Seconds(0)).count()),
                 test.properties_digest()});
}

const Pass* Passes::find_unreached(const TestCase& test, const Changes& reach) {
  const auto pass = record_.passes.find(test.name);
  const auto is_unreached = [&](InputId id) {
    const auto [known, is_new] = is_unreached_.try_emplace(id);
    if (is_new) {
      known->second = !reach.affects(record_.table[id]) && record_.table.holds(id);
    }
    return known->second;
  };
  if (test.unbuilt || pass == record_.passes.end() ||
      pass->second.circumstances != circumstances_of(test) ||
      !std::all_of(pass->second.inputs.begin(), pass->second.inputs.end(), is_unreached)) {
    return nullptr;
  }
  left_out_.push_back(test.name);
  return &pass->second;
}

void Passes::note_writes(const std::optional<Step>& files) {
  if (files) {
    written_.add_outputs(*files);
  } else {
    has_unknown_writes_ = true;
  }
}

void Passes::remember(const TestCase& test, const ProcessResult& ran, Step files) {
  constexpr size_t kLongestOutput = 64 << 10;
  // A fixture, a hook or a test that leaves a file behind is also run for its effect. CTest looks
  // for required files itself, unwatched.
  const bool involves_others = test.uses_fixture() || test.hook != TestCase::Hook::kNone ||
                               !files.outputs.empty() || test.properties.contains("REQUIRED_FILES");
  if (!involves_others && ran.output.size() <= kLongestOutput && files.doubt.empty()) {
    record_.passes[test.name] = {circumstances_of(test), ran.time.count(), ran.output,
                                 std::move(files.inputs)};
  }
}

bool Passes::has_stale_pass() const {
  return std::any_of(left_out_.begin(), left_out_.end(), [&](const std::string& name) {
    return has_unknown_writes_ || written_.reach({record_.passes.at(name).inputs}, record_.table);
  });
}

}  // namespace archmatrix
