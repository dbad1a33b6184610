// The user's sources as they stand at the start of a run. They are only ever read.
#pragma once

#include "harness/sources/git.h"
#include "harness/support/file_state.h"

namespace archmatrix {

// The folders of a workspace that hold its copy: of the root, and of what links lead to beyond it.
constexpr const char* kSourceCopy = "source";
constexpr const char* kOutsideCopy = "outside";

struct SourceFile {
  std::string path;  // relative to the root, or absolute for a file outside it
  fs::file_type type;
  std::string version;
  uintmax_t size = 0;
  // What the copy of a symbolic link says.
  std::string link = {};
  // Set for large data, of which all targets share one copy.
  std::string shared_origin = {};
  // Known only for a project in git that builds in its sources.
  bool is_untracked = false;

  // Its path within a workspace.
  std::string name_in_copy() const;
};

struct SourceTree {
  fs::path root;
  std::vector<SourceFile> files;  // each folder before what it holds
  std::string commit;             // empty outside git
  std::vector<SourceFile> outside = {};
  // In a checkout of our own, a file's time says nothing.
  bool has_true_times = true;
};

struct SourceChoice {
  fs::path root;
  fs::path project;
  // For a project that builds in its sources, where the host's objects would pass for the target's.
  bool without_compiled_files = false;
  // Patterns as in .gitignore, from the project's folder.
  Strings exclude = {};
  // The user's own work tree, if `root` is a checkout that stands for it.
  fs::path original_root = {};
};

// The git work tree that the folder is a part of, or else the folder.
fs::path enclosing_repository(const fs::path& folder);

// Leaves out build trees, reports, and what git ignores outside the project's folder.
SourceTree list_sources(const SourceChoice& choice);

// Whether the file is a makefile that CMake or a configure script wrote.
bool is_generated_makefile(const fs::path& file);
// Whether it is named like something that a compiler reads.
bool is_source_code(const std::string& name);
bool describes_build(const fs::path& file);
bool is_machine_code(const fs::path& file);

}  // namespace archmatrix
