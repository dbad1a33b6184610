// Quotes the statement that a message or a backtrace points to, which stays the same when lines
// move. For one thread at a time.
#pragma once

#include <functional>
#include <map>

#include "harness/support/files.h"
#include "harness/support/text.h"

namespace archmatrix {

struct Statement {
  std::string text;  // without comments or extra spaces
  // The statement before it, if the file has the same text elsewhere.
  std::string context = {};
};

class SourceLines {
 public:
  // `files` gives the project's sources, and is called when they are first needed.
  explicit SourceLines(std::function<std::vector<fs::path>()> files) : list_(std::move(files)) {}

  // The name may be any end of a source file's path, as __FILE__ is.
  std::optional<Statement> at(const fs::path& name, size_t line);

 private:
  const Strings* lines_of(const fs::path& name);

  std::function<std::vector<fs::path>()> list_;
  std::multimap<std::string, fs::path> by_name_;
  std::map<fs::path, Strings> read_;
};

}  // namespace archmatrix
