// One of Debian's Packages files, and what each package needs.
#pragma once

#include <map>

#include "harness/support/text.h"

namespace archmatrix {

// A field of a paragraph in Debian's control format, with its continuation lines; empty if absent.
std::string_view control_field(std::string_view paragraph, std::string_view name);

class PackageIndex {
 public:
  explicit PackageIndex(std::string text = {});
  PackageIndex(const PackageIndex&) = delete;
  PackageIndex& operator=(const PackageIndex&) = delete;

  bool offers(const std::string& package) const { return paragraphs_.contains(package); }
  // Throws an Error if there is no such package.
  std::string field(const std::string& package, std::string_view name) const;
  // With all that they depend on, except through those in `without`. One release is consistent, so
  // versions and conflicts need no look.
  Strings with_dependencies(const Strings& packages, const Strings& without = {}) const;

 private:
  // The package that meets a dependency such as "a (>= 2) | b:any"; empty if a chosen one does.
  std::string choose(const std::string& dependency, const Strings& chosen) const;

  std::string text_;
  std::map<std::string_view, std::string_view, std::less<>> paragraphs_;
  std::map<std::string, Strings> providers_;
};

}  // namespace archmatrix
