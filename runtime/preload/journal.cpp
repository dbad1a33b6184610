#include "runtime/preload/journal.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "runtime/preload/kernel.h"
#include "runtime/preload/text.h"

namespace archmatrix::runtime {
namespace {

struct RecordKind {
  const char* name;
  int left;
};

// In the order of Record. What was created is removed by the harness, so it gets the most room.
constinit RecordKind record_kinds[] = {
    {"start", 16},  {"unstartable", 64}, {"crash", 16},      {"claim", 1024},  {"created", 65536},
    {"stack", 256}, {"loaded", 1024},    {"routine", 24},    {"unloaded", 64}, {"failed", 256},
    {"rank", 1},    {"exit", 1024},      {"ordering", 2048}, {"library", 256}, {"early", 1},
    {"world", 1},   {"interruptible", 1}};

constinit bool journal_path_known = false;
char journal_path_text[PATH_MAX];

// A line as pieces of the caller's own texts, so that a long path needs no buffer.
class RecordLine {
 public:
  void add_field(const char* field) {
    if (count_ > 0) {
      add("\t", 1);
    }
    // The last pieces are kept for the fields that follow.
    while (*field != '\0' && count_ < kMostPieces - kSparePieces) {
      const size_t length = strcspn(field, "\t\n");
      add(field, length);
      field += length;
      if (*field != '\0') {
        add(" ", 1);
        ++field;
      }
    }
    add(field, strcspn(field, "\t\n"));
  }

  void append_to(const KernelFile& file) {
    pieces_[count_++] = {const_cast<char*>("\n"), 1};
    kernel_call(SYS_writev, file.descriptor(), as_argument(pieces_), count_);
  }

 private:
  static constexpr int kMostPieces = 40;
  static constexpr int kSparePieces = 12;

  void add(const char* text, size_t length) {
    if (length > 0 && count_ < kMostPieces) {
      pieces_[count_++] = {const_cast<char*>(text), length};
    }
  }

  iovec pieces_[kMostPieces + 1];
  int count_ = 0;
};

}  // namespace

const char* journal_path() {
  if (!journal_path_known && environ != nullptr) {
    const char* path = find_variable(environ, kJournalVariable);
    if (path != nullptr && strlen(path) < sizeof(journal_path_text)) {
      memcpy(journal_path_text, path, strlen(path) + 1);
    }
    journal_path_known = true;
  }
  return journal_path_text;
}

void move_journal(const char* path) {
  *stpncpy(journal_path_text, path, sizeof(journal_path_text) - 1) = '\0';
}

BesideJournal::BesideJournal(const char* suffix, const char* more) {
  const char* journal = journal_path();
  if (*journal != '\0' && strlen(journal) + strlen(suffix) + strlen(more) < sizeof(text_)) {
    stpcpy(stpcpy(stpcpy(text_, journal), suffix), more);
  }
}

bool BesideJournal::exists() const {
  const KeepErrno keep_errno;
  return *text_ != '\0' && kernel_call(SYS_faccessat, AT_FDCWD, as_argument(text_), F_OK) == 0;
}

void write_start_record(bool is_targets, const char* path) {
  // Not libc's call, which would count as the program having read the clock.
  long now[2] = {};
  if (*journal_path() != '\0') {
    kernel_call(SYS_clock_gettime, CLOCK_REALTIME, as_argument(now));
    write_record(Record::kStart,
                 {is_targets ? "target" : "host", path, NumberText::decimal(now[0]).text(),
                  NumberText::decimal(now[1]).text()});
  }
}

void write_record(Record kind, std::initializer_list<const char*> fields) {
  RecordKind& record_kind = record_kinds[static_cast<int>(kind)];
  if (*journal_path() == '\0' || __atomic_load_n(&record_kind.left, __ATOMIC_RELAXED) <= 0) {
    return;
  }
  __atomic_fetch_sub(&record_kind.left, 1, __ATOMIC_RELAXED);
  const KeepErrno keep_errno;
  const KernelFile file(journal_path(), O_WRONLY | O_APPEND | O_CREAT);
  if (!file.is_open()) {
    return;
  }
  const NumberText process = NumberText::decimal(kernel_call(SYS_getpid));
  RecordLine line;
  line.add_field(record_kind.name);
  line.add_field(process.text());
  for (const char* field : fields) {
    line.add_field(field);
  }
  line.append_to(file);
}

}  // namespace archmatrix::runtime
