#include "harness/execute/ipc_objects.h"

#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "runtime/protocol/journal.h"

namespace archmatrix {
namespace {

// With IPC_STAT, whether the object exists. With IPC_RMID, removes it.
bool control(const IpcObject& object, int action) {
  const int id = std::atoi(object.name.c_str());
  if (shmid_ds state{}; object.type == protocol::kSystemVSegment) {
    return shmctl(id, action, &state) == 0;
  }
  if (semid_ds state{}; object.type == protocol::kSystemVSemaphores) {
    return semctl(id, 0, action, &state) == 0;
  }
  if (msqid_ds state{}; object.type == protocol::kSystemVQueue) {
    return msgctl(id, action, &state) == 0;
  }
  const std::string file =
      (object.type == protocol::kPosixSemaphore ? "/dev/shm/sem." : "/dev/shm/") +
      fs::path(object.name).filename().string();
  // The test may have unlinked its own, and someone else have taken the name since.
  struct stat status {};
  return lstat(file.c_str(), &status) == 0 &&
         static_cast<uint32_t>(status.st_ino) == object.inode &&
         (action != IPC_RMID || unlink(file.c_str()) == 0);
}

}  // namespace

IpcObjects::IpcObjects(std::vector<IpcObject> created) : objects_(std::move(created)) {
  std::erase_if(objects_, [](const IpcObject& object) { return !control(object, IPC_STAT); });
}

IpcObjects::~IpcObjects() {
  for (const IpcObject& object : objects_) {
    control(object, IPC_RMID);
  }
}

}  // namespace archmatrix
