// The kernel writes thread ids into a priority-inheritance mutex in the host's byte order, so under
// a big-endian guest a contended one hangs. Such a guest gets an ordinary mutex instead, which
// differs only in how real-time threads are scheduled.
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__

#include <pthread.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/profile.h"

namespace archmatrix::runtime {

ARCHMATRIX_INTERPOSE(int, pthread_mutex_init, pthread_mutex_t* mutex,
                     const pthread_mutexattr_t* attributes) {
  int protocol = PTHREAD_PRIO_NONE;
  if (attributes == nullptr || pthread_mutexattr_getprotocol(attributes, &protocol) != 0 ||
      protocol != PTHREAD_PRIO_INHERIT || !is_guest()) {
    return next_pthread_mutex_init(mutex, attributes);
  }
  pthread_mutexattr_t ordinary = *attributes;
  pthread_mutexattr_setprotocol(&ordinary, PTHREAD_PRIO_NONE);
  return next_pthread_mutex_init(mutex, &ordinary);
}

}  // namespace archmatrix::runtime

#endif
