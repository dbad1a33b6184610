#include "runtime/preload/core/journal.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/text.h"
#include "runtime/protocol/variables.h"

namespace archmatrix::runtime {
namespace {

constinit int records_written[sizeof(protocol::kRecordKinds) / sizeof(protocol::RecordKind)] = {};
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
    const char* path = find_variable(environ, protocol::kJournalVariable);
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
                 {is_targets ? protocol::kTargetCode : protocol::kHostCode, path,
                  NumberText::decimal(now[0]).text(), NumberText::decimal(now[1]).text()});
  }
}

void write_record(Record kind, std::initializer_list<const char*> fields) {
  const protocol::RecordKind& record_kind = protocol::kRecordKinds[static_cast<int>(kind)];
  int& written = records_written[static_cast<int>(kind)];
  if (*journal_path() == '\0' ||
      __atomic_load_n(&written, __ATOMIC_RELAXED) >= record_kind.most_records) {
    return;
  }
  __atomic_fetch_add(&written, 1, __ATOMIC_RELAXED);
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
