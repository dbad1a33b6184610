#include "runtime/preload/events/shared_names.h"

#include <limits.h>
#include <netinet/in.h>
#include <semaphore.h>
#include <stdarg.h>
#include <sys/ipc.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/journal.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/text.h"
#include "runtime/preload/events/failed_calls.h"
#include "runtime/protocol/variables.h"

namespace archmatrix::runtime {
namespace {

bool is_within(const char* path, const char* folder) {
  size_t length = strlen(folder);
  while (length > 0 && folder[length - 1] == '/') {
    --length;
  }
  return length > 0 && strncmp(path, folder, length) == 0 && path[length] == '/';
}

bool is_shared_path(const char* path) {
  for (const char* shared : {"/tmp", "/var/tmp", "/dev/shm"}) {
    if (is_within(path, shared)) {
      // A TMPDIR that is the shared folder itself keeps nothing apart.
      const char* own = find_variable(environ, "TMPDIR");
      return own == nullptr || !is_within(path, own) || strlen(own) <= strlen(shared) + 1;
    }
  }
  return false;
}

void record_shared_address(const sockaddr* address, socklen_t size) {
  if ((address->sa_family == AF_INET || address->sa_family == AF_INET6) &&
      size >= sizeof(sockaddr_in)) {
    // The port is at the same place in both families.
    in_port_t port = 0;
    memcpy(&port, reinterpret_cast<const char*>(address) + offsetof(sockaddr_in, sin_port),
           sizeof(port));
    if (port != 0) {
      write_record(Record::kSharedName, {"port", NumberText::decimal(ntohs(port)).text()});
    }
  } else if (address->sa_family == AF_UNIX && size > sizeof(sa_family_t) &&
             size <= sizeof(sockaddr_un)) {
    char path[sizeof(sockaddr_un)] = {};
    memcpy(path, address->sa_data, size - sizeof(sa_family_t));
    if (*path != '\0') {
      record_shared_file(path);
    } else {
      *path = '@';
      write_record(Record::kSharedName, {"file", path});
    }
  }
}

// With ARCHMATRIX_LOOPBACK set, an address that means every interface becomes loopback alone.
const sockaddr* confined(const sockaddr* address, socklen_t size, sockaddr_storage& copy) {
  const char* setting = find_variable(environ, protocol::kLoopbackVariable);
  if (setting == nullptr || !same_text(setting, "1") || address == nullptr || size > sizeof copy) {
    return address;
  }
  memcpy(&copy, address, size);
  if (copy.ss_family == AF_INET) {
    in_addr& host = reinterpret_cast<sockaddr_in*>(&copy)->sin_addr;
    if (host.s_addr == htonl(INADDR_ANY)) {
      host.s_addr = htonl(INADDR_LOOPBACK);
    }
  } else if (copy.ss_family == AF_INET6) {
    in6_addr& host = reinterpret_cast<sockaddr_in6*>(&copy)->sin6_addr;
    if (IN6_IS_ADDR_UNSPECIFIED(&host)) {
      host = IN6ADDR_LOOPBACK_INIT;
    }
  }
  return reinterpret_cast<const sockaddr*>(&copy);
}

// Calls `open` with flags that ask for creation. It asks exclusively first, because only that tells
// whether the object is new.
template <typename Result, typename Open, typename Note>
Result create_or_open(Result failure, int flags, int exclusive, Open open, Note note_created) {
  const int earlier_error = errno;
  const Result result = open(flags | exclusive);
  if (result != failure) {
    note_created(result);
  } else if (errno == EEXIST && (flags & exclusive) == 0) {
    errno = earlier_error;
    return open(flags);
  }
  return result;
}

// The name may later be someone else's, so the record says which file it was.
void record_created(const char* kind, const char* prefix, const char* name) {
  const KeepErrno keep_errno;
  char path[sizeof("/dev/shm/sem.") + NAME_MAX];
  const char* plain = name + strspn(name, "/");
  struct stat64 status;
  if (strlen(plain) <= NAME_MAX && stpcpy(stpcpy(path, prefix), plain) != nullptr &&
      stat64(path, &status) == 0) {
    // The low bits are the ones that change, and fit a long everywhere.
    const auto inode = static_cast<unsigned>(status.st_ino);
    write_record(Record::kCreated, {kind, name, NumberText::hexadecimal(inode).text()});
  }
}

template <typename Result, typename Open>
Result open_named(const char* kind, const char* prefix, const char* name, int flags, Result failure,
                  Open open) {
  if ((flags & O_CREAT) == 0 || *journal_path() == '\0') {
    return open(flags);
  }
  write_record(Record::kSharedName, {kind, name});
  return create_or_open(failure, flags, O_EXCL, open,
                        [=](Result) { record_created(kind, prefix, name); });
}

template <typename Get>
int get_keyed(const char* kind, key_t key, int flags, Get get) {
  if ((key != IPC_PRIVATE && (flags & IPC_CREAT) == 0) || *journal_path() == '\0') {
    return get(flags);
  }
  if (key != IPC_PRIVATE) {
    write_record(Record::kSharedName,
                 {"sysv", NumberText::hexadecimal(static_cast<unsigned>(key)).text()});
  }
  return create_or_open(-1, flags, IPC_EXCL, get, [kind](int identifier) {
    write_record(Record::kCreated, {kind, NumberText::decimal(identifier).text()});
  });
}

// Records the path of a call that has returned, unless it was no path at all.
int record_made_file(int result, const char* path) {
  if (result == 0 || errno != EFAULT) {
    record_shared_file(path);
  }
  return result;
}

}  // namespace

void record_shared_file(const char* path) {
  // Every GoogleTest program makes that file, and none minds another's.
  if (path != nullptr && is_shared_path(path) &&
      !same_text(base_name(path), protocol::kRunningTestsFile)) {
    write_record(Record::kSharedName, {"file", path});
  }
}

ARCHMATRIX_INTERPOSE(int, bind, int socket, const sockaddr* address, socklen_t size) {
  sockaddr_storage storage = {};
  const int result = next_bind(socket, confined(address, size, storage), size);
  if (result == 0 || errno == EADDRINUSE || errno == EACCES) {
    record_shared_address(address, size);
  }
  return noting_failure("bind", {}, result);
}

ARCHMATRIX_INTERPOSE(int, mkdir, const char* path, mode_t mode) {
  const int result = next_mkdir(path, mode);
  // `mkdir -p` tries each folder on the way to the test's own.
  const char* own = find_variable(environ, "TMPDIR");
  const bool is_on_the_way = result != 0 && errno == EEXIST && own != nullptr &&
                             (is_within(own, path) || same_text(own, path));
  return is_on_the_way ? result : record_made_file(result, path);
}

ARCHMATRIX_INTERPOSE(int, mkfifo, const char* path, mode_t mode) {
  return record_made_file(next_mkfifo(path, mode), path);
}

ARCHMATRIX_INTERPOSE(int, rename, const char* from, const char* to) {
  return record_made_file(next_rename(from, to), to);
}

ARCHMATRIX_INTERPOSE(int, symlink, const char* target, const char* path) {
  return record_made_file(next_symlink(target, path), path);
}

ARCHMATRIX_INTERPOSE(int, shm_open, const char* name, int flags, mode_t mode) {
  const auto open = [=](int asked) { return next_shm_open(name, asked, mode); };
  return noting_failure("shm_open", {name},
                        open_named(protocol::kPosixSegment, "/dev/shm/", name, flags, -1, open));
}

ARCHMATRIX_INTERPOSE(sem_t*, sem_open, const char* name, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
  const unsigned value = (flags & O_CREAT) != 0 ? va_arg(rest, unsigned) : 0;
  va_end(rest);
  const auto open = [=](int asked) { return next_sem_open(name, asked, mode, value); };
  sem_t* result =
      open_named(protocol::kPosixSemaphore, "/dev/shm/sem.", name, flags, SEM_FAILED, open);
  if (result == SEM_FAILED) {
    record_failed_call("sem_open", {name}, __builtin_return_address(0));
  }
  return result;
}

ARCHMATRIX_INTERPOSE(int, shmget, key_t key, size_t size, int flags) {
  const auto get = [=](int asked) { return next_shmget(key, size, asked); };
  return noting_failure("shmget", memory_at(nullptr, size),
                        get_keyed(protocol::kSystemVSegment, key, flags, get));
}

ARCHMATRIX_INTERPOSE(int, semget, key_t key, int count, int flags) {
  const auto get = [=](int asked) { return next_semget(key, count, asked); };
  return noting_failure("semget", {}, get_keyed(protocol::kSystemVSemaphores, key, flags, get));
}

ARCHMATRIX_INTERPOSE(int, msgget, key_t key, int flags) {
  const auto get = [=](int asked) { return next_msgget(key, asked); };
  return noting_failure("msgget", {}, get_keyed(protocol::kSystemVQueue, key, flags, get));
}

}  // namespace archmatrix::runtime
