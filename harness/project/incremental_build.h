// Makes a build give what a clean one would, for less work. Every command is watched, and what it
// made is kept only while all that it read, or looked for, is unchanged. The rest is removed before
// the build tool starts, so nothing depends on that tool's own idea of what is out of date.
#pragma once

#include "harness/project/build_tree.h"

namespace archmatrix {

// How a command's work is divided when it is recorded.
enum class Division {
  kWhole,
  kWholeOfGenerator,  // CMake and Meson ask for a source's status only to see that it is there
  kNinjaEdges,
};

constexpr const char* kWholeBuild = "all";

// Thrown when a build that seemed current asks for a command that the last one did not run.
struct BuildMustRestart {};

class IncrementalBuild {
 public:
  // `circumstances` identifies all that the build rests on besides files, and `goal` how much of it
  // is wanted.
  IncrementalBuild(BuildTree& tree, WorkspaceRecord& record, std::string circumstances,
                   std::string goal);

  // Leaves in the tree only what is still good.
  void prepare();
  // Goes back to the sources alone, and watches nothing from now on.
  void stop_watching();
  bool was_disturbed() const { return was_disturbed_; }

  bool is_configured() const { return !record_.configuration.circumstances.empty(); }
  // Whether the configuration wrote this file.
  bool was_configured(const std::string& name) const {
    return record_.configuration.files.contains(name);
  }
  // The commands so far were the configuration, and it succeeded.
  void end_configuration();

  // If nothing has changed, this only gives what the command said last time.
  ProcessResult run(const Command& command, Division division);
  // Removes these files, with all that was made along with them or from them.
  void discard(const Strings& names);
  // For a file that the harness itself puts in the tree. It is gone by the next build.
  void note_own_file(const std::string& name);

  // False if the build met something that was left from an earlier one. That has then been removed,
  // and the build must be run again.
  bool finish();

 private:
  bool is_stale(const Step& step) const;
  void start_afresh(const Snapshot& now, const Changes& changed_sources);
  // Undoes the marked edges, all that these or the changes reach, and every whole command.
  void undo(std::vector<bool> marked, Changes changes, Changes files);
  void undo_all(Changes files);
  void put_back(const Changes& files);
  void record_ninja(const std::vector<Trace>& traces);
  void record_unclaimed_files();
  bool undo_conflicts();
  void drop_repeated_edges();

  BuildTree& tree_;
  WorkspaceRecord& record_;
  BuildRecord& build_;
  const std::string circumstances_;
  const std::string goal_;
  TemporaryFolder sockets_;
  size_t commands_run_ = 0;
  int rounds_ = 0;
  bool watches_ = true;
  bool was_disturbed_ = false;
  bool has_failed_ = false;

  // Whether the last build's commands can be answered from its transcript.
  bool is_current_ = false;
  // The first of the edges were kept from before this round.
  size_t kept_edges_ = 0;
  bool has_old_notes_ = false;  // Ninja's, of what each edge included
  Changes undone_;
  // The files that failed edges tried to write. An edge may have failed because one was already
  // there.
  Changes attempted_;
};

// The files of the workspace that these changes to the sources can reach, themselves included.
// Nothing if they reach the configuration, and so everything.
std::optional<Changes> reach_of(Changes changes, const WorkspaceRecord& record);

}  // namespace archmatrix
