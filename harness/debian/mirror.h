// Copies files from a Debian mirror into a folder of the same layout, which is then a mirror too.
// A file appears there only when it is whole and checked.
#pragma once

#include <functional>

#include "harness/support/files.h"

namespace archmatrix {

struct ListedFile {
  std::string path;  // from the top of the mirror
  uintmax_t size = 0;
  std::string sha256 = {};
};

class DebianMirror {
 public:
  // `address` is a URL or a folder.
  DebianMirror(std::string address, fs::path copy)
      : address_(std::move(address)), copy_(std::move(copy)) {}

  // Without its password, since messages go into reports.
  std::string address() const;
  fs::path copy_of(const std::string& path) const;
  // `check` is given the new file, and throws to refuse it.
  fs::path download(const std::string& path,
                    const std::function<void(const fs::path&)>& check) const;
  // Downloads it unless the copy is already right.
  fs::path fetch(const ListedFile& file) const;

 private:
  std::string address_;
  fs::path copy_;
};

}  // namespace archmatrix
