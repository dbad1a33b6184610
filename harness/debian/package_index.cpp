#include "harness/debian/package_index.h"

#include "harness/support/error.h"

namespace archmatrix {
namespace {

Strings bare_names(std::string_view list, std::string_view separator) {
  Strings names;
  for (const std::string& entry : words(list, separator)) {
    if (const Strings parts = words(entry, " \n:("); !parts.empty()) {
      names.push_back(parts.front());
    }
  }
  return names;
}

}  // namespace

std::string_view control_field(std::string_view paragraph, std::string_view name) {
  const std::string label = fmt::format("\n{}:", name);
  size_t start = label.size() - 1;
  if (!paragraph.starts_with(label.substr(1))) {
    start = paragraph.find(label);
    if (start == paragraph.npos) {
      return {};
    }
    start += label.size();
  }
  size_t end = paragraph.find('\n', start);
  while (end != paragraph.npos && paragraph.substr(end + 1).starts_with(' ')) {
    end = paragraph.find('\n', end + 1);
  }
  std::string_view value = paragraph.substr(start, end - start);
  value.remove_prefix(std::min(value.find_first_not_of(" \n"), value.size()));
  return value;
}

PackageIndex::PackageIndex(std::string text) : text_(std::move(text)) {
  for (std::string_view rest = text_; !rest.empty();) {
    const std::string_view paragraph = rest.substr(0, rest.find("\n\n"));
    rest.remove_prefix(std::min(paragraph.size() + 2, rest.size()));
    const std::string_view name = control_field(paragraph, "Package");
    // Of several versions, the newest comes last.
    paragraphs_[name] = paragraph;
    for (const std::string& other : bare_names(control_field(paragraph, "Provides"), ",")) {
      providers_[other].emplace_back(name);
    }
  }
}

std::string PackageIndex::field(const std::string& package, std::string_view name) const {
  const auto found = paragraphs_.find(package);
  if (found == paragraphs_.end()) {
    throw Error("Debian has no package named '{}'", package);
  }
  return std::string(control_field(found->second, name));
}

std::string PackageIndex::choose(const std::string& dependency, const Strings& chosen) const {
  Strings candidates;
  for (const std::string& name : bare_names(dependency, "|")) {
    if (offers(name)) {
      candidates.push_back(name);
    }
    if (const auto found = providers_.find(name); found != providers_.end()) {
      append(candidates, found->second);
    }
  }
  const bool is_met = std::find_first_of(candidates.begin(), candidates.end(), chosen.begin(),
                                         chosen.end()) != candidates.end();
  return is_met || candidates.empty() ? "" : candidates.front();
}

Strings PackageIndex::with_dependencies(const Strings& packages, const Strings& without) const {
  Strings chosen = without;
  for (const std::string& package : packages) {
    add_once(chosen, package);
  }
  for (size_t at = without.size(); at < chosen.size(); ++at) {
    const std::string needs = field(chosen[at], "Pre-Depends") + "," + field(chosen[at], "Depends");
    for (const std::string& dependency : words(needs, ",")) {
      if (const std::string package = choose(dependency, chosen); !package.empty()) {
        chosen.push_back(package);
      }
    }
  }
  return {chosen.begin() + static_cast<ptrdiff_t>(without.size()), chosen.end()};
}

}  // namespace archmatrix
