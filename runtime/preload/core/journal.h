// Tells the harness what happened in this process, by appending records to the file that
// ARCHMATRIX_JOURNAL named when the program started. Safe in a signal handler and on a small stack;
// keeps no descriptor open and never changes errno.
#pragma once

#include <initializer_list>

#include "runtime/protocol/journal.h"

namespace archmatrix::runtime {

using protocol::Record;

// Empty if there is no journal.
const char* journal_path();
// For a forked case, which has a journal of its own.
void move_journal(const char* path);

// The journal's path with a suffix; empty if there is no journal.
class BesideJournal {
 public:
  explicit BesideJournal(const char* suffix, const char* more = "");

  const char* text() const { return text_; }
  bool exists() const;

 private:
  char text_[256] = "";
};

// A program has been loaded, which is the target's or the host's.
void write_start_record(bool is_targets, const char* path);

// Appends one line: the kind, this process's id, and the fields.
void write_record(Record kind, std::initializer_list<const char*> fields);

}  // namespace archmatrix::runtime
