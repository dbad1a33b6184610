#include "harness/run/journal.h"

#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/stat.h>

namespace archmatrix {
namespace {

// Whether the object of a `created` record exists; removes it if asked to.
bool visit_object(const Strings& record, bool remove) {
  const std::string& kind = record[1];
  const std::string& name = record[2];
  const int id = std::atoi(name.c_str());
  const int action = remove ? IPC_RMID : IPC_STAT;
  if (kind == "sysv-shm") {
    shmid_ds state{};
    return shmctl(id, action, &state) == 0;
  }
  if (kind == "sysv-sem") {
    semid_ds state{};
    return semctl(id, 0, action, &state) == 0;
  }
  if (kind == "sysv-msg") {
    msqid_ds state{};
    return msgctl(id, action, &state) == 0;
  }
  const std::string file =
      (kind == "sem" ? "/dev/shm/sem." : "/dev/shm/") + fs::path(name).filename().string();
  // The test may have unlinked its own, and someone else have taken the name since.
  struct stat status {};
  return record.size() > 3 && lstat(file.c_str(), &status) == 0 &&
         static_cast<unsigned>(status.st_ino) == std::strtoul(record[3].c_str(), nullptr, 16) &&
         (!remove || unlink(file.c_str()) == 0);
}

}  // namespace

Journal::Journal(const fs::path& file) : path_(file) {
  for (const std::string& line : lines(read_file_or_empty(file))) {
    records_.push_back(fields(line, "\t"));
  }
  fs::remove(file);
}

std::vector<Strings> Journal::records(std::string_view kind, size_t field_count) const {
  std::vector<Strings> found;
  for (const Strings& record : records_) {
    if (record.front() == kind && record.size() >= field_count + 2) {
      found.emplace_back(record.begin() + 1, record.end());
    }
  }
  return found;
}

Strings Journal::claims() const {
  Strings names;
  for (const Strings& record : records("claim", 2)) {
    names.push_back(record[1] + " " + record[2]);
  }
  return names;
}

void Journal::keep_only(const Strings& kinds) {
  std::erase_if(records_, [&](const Strings& record) { return !contains(kinds, record.front()); });
  records_.shrink_to_fit();
}

bool Journal::left_objects() const {
  const std::vector<Strings> created = records("created", 2);
  return std::any_of(created.begin(), created.end(),
                     [](const Strings& record) { return visit_object(record, false); });
}

void Journal::remove_leftovers() const {
  for (const Strings& record : records("created", 2)) {
    visit_object(record, true);
  }
}

}  // namespace archmatrix
