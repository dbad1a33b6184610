// <threads.h> in terms of <pthread.h>. glibc does the same, but by internal calls that neither
// runtime would see.
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <threads.h>

#include "runtime/preload/core/interpose.h"

namespace archmatrix::runtime {
namespace {

int as_c11_result(int error) {
  switch (error) {
    case 0:
      return thrd_success;
    case ENOMEM:
      return thrd_nomem;
    case ETIMEDOUT:
      return thrd_timedout;
    case EBUSY:
      return thrd_busy;
    default:
      return thrd_error;
  }
}

struct C11Start {
  thrd_start_t body;
  void* argument;
};

void* run_c11_thread(void* allocated) {
  const C11Start start = *static_cast<C11Start*>(allocated);
  free(allocated);
  return reinterpret_cast<void*>(static_cast<intptr_t>(start.body(start.argument)));
}

}  // namespace

ARCHMATRIX_REPLACE(int, thrd_create, pthread_t* thread, thrd_start_t body, void* argument) {
  auto* start = static_cast<C11Start*>(malloc(sizeof(C11Start)));
  if (start == nullptr) {
    return thrd_nomem;
  }
  *start = {body, argument};
  const int error = pthread_create(thread, nullptr, run_c11_thread, start);
  if (error != 0) {
    free(start);
  }
  return as_c11_result(error);
}

ARCHMATRIX_REPLACE(int, thrd_join, pthread_t thread, int* result) {
  void* returned = nullptr;
  const int error = pthread_join(thread, &returned);
  if (result != nullptr) {
    *result = static_cast<int>(reinterpret_cast<intptr_t>(returned));
  }
  return as_c11_result(error);
}

ARCHMATRIX_REPLACE(int, thrd_detach, pthread_t thread) {
  return as_c11_result(pthread_detach(thread));
}

ARCHMATRIX_REPLACE(void, call_once, pthread_once_t* flag, void (*body)()) {
  pthread_once(flag, body);
}

ARCHMATRIX_REPLACE(int, mtx_lock, pthread_mutex_t* mutex) {
  return as_c11_result(pthread_mutex_lock(mutex));
}

ARCHMATRIX_REPLACE(int, mtx_trylock, pthread_mutex_t* mutex) {
  return as_c11_result(pthread_mutex_trylock(mutex));
}

ARCHMATRIX_REPLACE(int, mtx_timedlock, pthread_mutex_t* mutex, const timespec* deadline) {
  return as_c11_result(pthread_mutex_timedlock(mutex, deadline));
}

ARCHMATRIX_REPLACE(int, mtx_unlock, pthread_mutex_t* mutex) {
  return as_c11_result(pthread_mutex_unlock(mutex));
}

ARCHMATRIX_REPLACE(int, cnd_wait, pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return as_c11_result(pthread_cond_wait(condition, mutex));
}

ARCHMATRIX_REPLACE(int, cnd_timedwait, pthread_cond_t* condition, pthread_mutex_t* mutex,
                   const timespec* deadline) {
  return as_c11_result(pthread_cond_timedwait(condition, mutex, deadline));
}

ARCHMATRIX_REPLACE(int, cnd_signal, pthread_cond_t* condition) {
  return as_c11_result(pthread_cond_signal(condition));
}

ARCHMATRIX_REPLACE(int, cnd_broadcast, pthread_cond_t* condition) {
  return as_c11_result(pthread_cond_broadcast(condition));
}

}  // namespace archmatrix::runtime
