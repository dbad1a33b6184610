// Debian packages of any architecture, from the system's own sources, with no root and no change
// to the system's apt state: the lists live in the cache, and packages are only unpacked.
#pragma once

#include "harness/support/cache.h"
#include "harness/support/process.h"

namespace archmatrix {

std::string host_debian_architecture();

class PrivateApt {
 public:
  // Fetches the lists if they are missing or a day old.
  explicit PrivateApt(const std::string& architecture);

  // The packages, with the libraries and headers that they need. The C and C++ libraries are left
  // out: those come with the compiler.
  Strings with_dependencies(const Strings& packages) const;
  bool offers(const std::string& package) const;
  bool is_architecture_independent(const std::string& package) const;
  void unpack(const Strings& packages, const fs::path& folder) const;
  void unpack_source(const std::string& package, const fs::path& folder) const;

 private:
  Command command(const std::string& tool, const Strings& arguments) const;
  std::string record_of(const std::string& package) const;
  void update() const;

  std::string architecture_;
  CacheEntry entry_;
  fs::path state_;
};

}  // namespace archmatrix
