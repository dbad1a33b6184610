#include "harness/project/workspace_record.h"

#include <nlohmann/json.hpp>

namespace archmatrix {

using nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Input, look, path, state)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Copy, original, version)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StoredFile, name, digest, mode)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ConfiguredFile, type, file, time)
// The lists of inputs are most of the record, and are stored apart, as plain bytes.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Step, outputs, doubt, command)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Compilation, outputs, printed, bytes, last_use)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Pass, circumstances, seconds, output)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ConfigurationRecord, circumstances, start, steps, files)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BuildRecord, edges, commands, driver, owed, rerun, goal,
                                   transcript)

namespace {

// Another build of archmatrix may record other things, so its checksums differ.
std::string checksum_of(const std::string& bytes) {
  return digest({file_digest("/proc/self/exe"), bytes});
}

}  // namespace

// CBOR, since paths and output are bytes.
WorkspaceRecord::WorkspaceRecord(const fs::path& workspace)
    : table(workspace), file_(workspace / kFileName) {
  constexpr size_t kChecksumSize = 16;
  std::string bytes = read_file_or_empty(file_);
  const std::string checksum = bytes.substr(0, kChecksumSize);
  if (checksum != checksum_of(bytes.erase(0, kChecksumSize))) {
    return;
  }
  const json stored = json::from_cbor(bytes);
  for (const json& input : stored.at("inputs")) {
    table.add(input.get<Input>());
  }
  stored.at("copies").get_to(copies);
  stored.at("tree").get_to(tree);
  stored.at("configuration").get_to(configuration);
  stored.at("build").get_to(build);
  stored.at("passes").get_to(passes);
  for (const json& entry : stored.at("compilations")) {
    compilations.emplace(entry.at(0), entry.at(1));
  }
  auto list = stored.at("lists").begin();
  for_each_list([&](Inputs& inputs) {
    const json::binary_t& ids = (list++)->get_binary();
    inputs.resize(ids.size() / sizeof(InputId));
    std::copy(ids.begin(), ids.end(), reinterpret_cast<uint8_t*>(inputs.data()));
  });
}

void WorkspaceRecord::save() {
  std::set<std::string> configured;
  for (const auto& [name, file] : configuration.files) {
    configured.insert(file.file.digest);
  }
  store.prune(configured);
  json stored{{"copies", copies},
              {"tree", tree},
              {"configuration", configuration},
              {"build", build},
              {"passes", passes}};
  json& inputs = stored["inputs"] = json::array();
  json& lists = stored["lists"] = json::array();
  json& compiled = stored["compilations"] = json::array();
  for (const auto& [key, compilation] : compilations) {
    compiled.push_back(json::array({key, compilation}));
  }
  std::unordered_map<InputId, InputId> new_ids;
  for_each_list([&](Inputs list) {
    for (InputId& id : list) {
      const auto [place, is_new] = new_ids.try_emplace(id, new_ids.size());
      if (is_new) {
        inputs.push_back(table[id]);
      }
      id = place->second;
    }
    const auto* start = reinterpret_cast<const uint8_t*>(list.data());
    lists.push_back(json::binary({start, start + list.size() * sizeof(InputId)}));
  });
  std::string bytes;
  json::to_cbor(stored, bytes);
  write_file(file_, checksum_of(bytes) + bytes);
}

void WorkspaceRecord::for_each_list(const std::function<void(Inputs&)>& visit) {
  for (std::vector<Step>* steps : {&configuration.steps, &build.edges, &build.commands}) {
    for (Step& step : *steps) {
      visit(step.inputs);
    }
  }
  visit(build.driver.inputs);
  for (auto& [test, pass] : passes) {
    visit(pass.inputs);
  }
  for (auto& [key, compilation] : compilations) {
    visit(compilation.inputs);
  }
}

}  // namespace archmatrix
