// The passes of earlier runs, each with the files that it read. `check` leaves a test out if the
// change can reach none of those. For one thread at a time.
#pragma once

#include "harness/project/test_case.h"
#include "harness/project/workspace_record.h"

namespace archmatrix {

class Passes {
 public:
  // `circumstances` identifies all that the tests share and no file shows.
  Passes(WorkspaceRecord& record, std::string circumstances)
      : record_(record), circumstances_(std::move(circumstances)) {}

  // The test's last pass, if all that it read is as it was then and out of the reach of the change.
  // The test then counts as left out. Ask about every test before any runs.
  const Pass* find_unreached(const TestCase& test, const Changes& reach);
  void forget(const TestCase& test) { record_.passes.erase(test.name); }

  // For every test that has run. `files` is empty if it was not watched throughout.
  void note_writes(const std::optional<Step>& files);
  void remember(const TestCase& test, const ProcessResult& ran, Step files);

  // Whether a test that ran may have changed a file that one which was left out reads.
  bool has_stale_pass() const;

 private:
  std::string circumstances_of(const TestCase& test) const;

  WorkspaceRecord& record_;
  std::string circumstances_;
  std::map<InputId, bool> is_unreached_;
  Strings left_out_;
  Changes written_;
  bool has_unknown_writes_ = false;
};

}  // namespace archmatrix
