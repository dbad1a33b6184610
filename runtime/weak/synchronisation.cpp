// The ordering that libc and the kernel give. Locks, semaphores, barriers and futexes pass on just
// what was released into them. Every other call that can tell a thread of another's progress makes
// it see everything.
#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/weak/model.h"
#include "runtime/weak/schedule.h"

namespace archmatrix::runtime::weak {
namespace {

// Each function here takes at most six integers or pointers, so one signature serves all.
using Call = long(void*, void*, void*, void*, void*, void*);

template <typename Action>
void in_model(const Action& action) {
  if (const Section section; section.is_open()) {
    action();
  }
}

void release(const void* object) {
  in_model([=] { model_release(object); });
}

void acquire(const void* object) {
  Section section;
  if (section.is_open()) {
    model_acquire(object);
    offer_turn(section);
  }
}

struct Arguments {
  void* words[6];

  long pass_to(Call* call) const {
    return call(words[0], words[1], words[2], words[3], words[4], words[5]);
  }
  long pass_to_blocking(Call* call) const {
    in_model(give_up_turn);
    return pass_to(call);
  }
};

long releasing(Call* call, const Arguments& arguments) {
  release(arguments.words[0]);
  return arguments.pass_to(call);
}

long trying(Call* call, const Arguments& arguments) {
  const long result = arguments.pass_to(call);
  acquire(arguments.words[0]);
  return result;
}

long acquiring(Call* call, const Arguments& arguments) {
  const long result = arguments.pass_to_blocking(call);
  acquire(arguments.words[0]);
  return result;
}

long waiting_on_condition(Call* call, const Arguments& arguments) {
  release(arguments.words[1]);
  const long result = acquiring(call, arguments);
  acquire(arguments.words[1]);
  return result;
}

long meeting(Call* call, const Arguments& arguments) {
  constexpr long kMicrosecondsToGather = 200;
  release(arguments.words[0]);
  const long result = arguments.pass_to_blocking(call);
  bool should_gather = false;
  in_model([&] {
    model_acquire(arguments.words[0]);
    should_gather = is_taking_turns();
  });
  // The last to arrive would otherwise be far ahead before the others woke.
  if (should_gather && static_cast<int>(result) != 0) {
    nap(kMicrosecondsToGather);
  }
  return result;
}

long learning(Call* call, const Arguments& arguments) {
  const long result = arguments.pass_to(call);
  in_model(learn_everything);
  return result;
}

long receiving(Call* call, const Arguments& arguments) {
  in_model(give_up_turn);
  return learning(call, arguments);
}

// For calls that start a signal handler, or act as a barrier in every thread.
long broadcasting(Call* call, const Arguments& arguments) {
  in_model(settle_everything);
  const long result = learning(call, arguments);
  in_model(settle_everything);
  return result;
}

long sleeping(Call* call, const Arguments& arguments) {
  const long result = arguments.pass_to_blocking(call);
  in_model([] { self.woke_at = tick(); });
  return result;
}

long yielding(Call* call, const Arguments& arguments) {
  {
    Section section;
    yield_turn(section);
  }
  return arguments.pass_to(call);
}

// The kernel has a full barrier on either side of a futex.
template <typename Perform>
long call_futex(const void* word, int operation, const Perform& perform) {
  const bool waits = operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET;
  const bool wakes = operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET;
  in_model([=] {
    model_fence({__ATOMIC_SEQ_CST});
    if (!waits && !wakes) {
      settle_everything();
    }
    if (!wakes) {
      give_up_turn();
    }
  });
  const long result = perform();
  in_model([=] {
    drop_older_stores(reinterpret_cast<uintptr_t>(word));
    if (!wakes) {
      model_fence({__ATOMIC_SEQ_CST});
      model_acquire(word);
    }
    if (!waits && !wakes) {
      learn_everything();
    }
  });
  return result;
}

}  // namespace

#define ARCHMATRIX_CALL(manner, name)                                                    \
  ARCHMATRIX_INTERPOSE(long, name, void* first, void* second, void* third, void* fourth, \
                       void* fifth, void* sixth) {                                       \
    return manner(next_##name, {first, second, third, fourth, fifth, sixth});            \
  }

ARCHMATRIX_CALL(trying, pthread_mutex_trylock)

// Most locks are free, and taking one should not cost the thread its turn.
ARCHMATRIX_INTERPOSE(long, pthread_mutex_lock, void* mutex, void*, void*, void*, void*, void*) {
  const Arguments arguments{mutex};
  const int error = static_cast<int>(arguments.pass_to(next_pthread_mutex_trylock));
  if (error == EBUSY) {
    return acquiring(next_pthread_mutex_lock, arguments);
  }
  acquire(mutex);
  return error;
}

ARCHMATRIX_INTERPOSE(long, syscall, long number, void* first, long second, long third, long fourth,
                     long fifth, long sixth) {
  const auto perform = [=] {
    return next_syscall(number, first, second, third, fourth, fifth, sixth);
  };
  if (number == SYS_futex) {
    return call_futex(first, static_cast<int>(second) & FUTEX_CMD_MASK, perform);
  }
  if (number == SYS_gettid || number == SYS_getpid || number == SYS_getcpu) {
    return perform();
  }
  in_model(settle_everything);
  const long result = perform();
  in_model(settle_everything);
  return result;
}

ARCHMATRIX_CALL(releasing, pthread_mutex_unlock)
ARCHMATRIX_CALL(releasing, pthread_rwlock_unlock)
ARCHMATRIX_CALL(releasing, pthread_spin_unlock)
ARCHMATRIX_CALL(releasing, pthread_cond_signal)
ARCHMATRIX_CALL(releasing, pthread_cond_broadcast)
ARCHMATRIX_CALL(releasing, sem_post)

ARCHMATRIX_CALL(trying, pthread_rwlock_tryrdlock)
ARCHMATRIX_CALL(trying, pthread_rwlock_trywrlock)
ARCHMATRIX_CALL(trying, pthread_spin_trylock)
ARCHMATRIX_CALL(trying, sem_trywait)
ARCHMATRIX_CALL(trying, sem_getvalue)

ARCHMATRIX_CALL(acquiring, pthread_mutex_timedlock)
ARCHMATRIX_CALL(acquiring, pthread_mutex_clocklock)
ARCHMATRIX_CALL(acquiring, pthread_rwlock_rdlock)
ARCHMATRIX_CALL(acquiring, pthread_rwlock_timedrdlock)
ARCHMATRIX_CALL(acquiring, pthread_rwlock_clockrdlock)
ARCHMATRIX_CALL(acquiring, pthread_rwlock_wrlock)
ARCHMATRIX_CALL(acquiring, pthread_rwlock_timedwrlock)
ARCHMATRIX_CALL(acquiring, pthread_rwlock_clockwrlock)
ARCHMATRIX_CALL(acquiring, pthread_spin_lock)
ARCHMATRIX_CALL(acquiring, sem_wait)
ARCHMATRIX_CALL(acquiring, sem_timedwait)
ARCHMATRIX_CALL(acquiring, sem_clockwait)

ARCHMATRIX_CALL(waiting_on_condition, pthread_cond_wait)
ARCHMATRIX_CALL(waiting_on_condition, pthread_cond_timedwait)
ARCHMATRIX_CALL(waiting_on_condition, pthread_cond_clockwait)

ARCHMATRIX_CALL(meeting, pthread_barrier_wait)

ARCHMATRIX_CALL(sleeping, sleep)
ARCHMATRIX_CALL(sleeping, usleep)
ARCHMATRIX_CALL(sleeping, nanosleep)
ARCHMATRIX_CALL(sleeping, clock_nanosleep)
ARCHMATRIX_CALL(sleeping, thrd_sleep)

ARCHMATRIX_CALL(yielding, sched_yield)
ARCHMATRIX_CALL(yielding, thrd_yield)

ARCHMATRIX_CALL(broadcasting, kill)
ARCHMATRIX_CALL(broadcasting, tgkill)
ARCHMATRIX_CALL(broadcasting, pthread_kill)
ARCHMATRIX_CALL(broadcasting, sigqueue)
ARCHMATRIX_CALL(broadcasting, pthread_sigqueue)
ARCHMATRIX_CALL(broadcasting, pthread_cancel)
ARCHMATRIX_CALL(broadcasting, mprotect)

ARCHMATRIX_CALL(learning, pthread_once)
ARCHMATRIX_CALL(learning, pthread_tryjoin_np)
ARCHMATRIX_CALL(learning, flockfile)
ARCHMATRIX_CALL(learning, ftrylockfile)
ARCHMATRIX_CALL(learning, access)
ARCHMATRIX_CALL(learning, stat)
ARCHMATRIX_CALL(learning, stat64)
ARCHMATRIX_CALL(learning, fstat)
ARCHMATRIX_CALL(learning, fstat64)
ARCHMATRIX_CALL(learning, pread)
ARCHMATRIX_CALL(learning, pread64)
ARCHMATRIX_CALL(learning, ioctl)

ARCHMATRIX_CALL(receiving, pthread_join)
ARCHMATRIX_CALL(receiving, pthread_timedjoin_np)
ARCHMATRIX_CALL(receiving, pthread_clockjoin_np)
ARCHMATRIX_CALL(receiving, read)
ARCHMATRIX_CALL(receiving, __read_chk)
ARCHMATRIX_CALL(receiving, readv)
ARCHMATRIX_CALL(receiving, eventfd_read)
ARCHMATRIX_CALL(receiving, recv)
ARCHMATRIX_CALL(receiving, __recv_chk)
ARCHMATRIX_CALL(receiving, recvfrom)
ARCHMATRIX_CALL(receiving, __recvfrom_chk)
ARCHMATRIX_CALL(receiving, recvmsg)
ARCHMATRIX_CALL(receiving, recvmmsg)
ARCHMATRIX_CALL(receiving, accept)
ARCHMATRIX_CALL(receiving, accept4)
ARCHMATRIX_CALL(receiving, poll)
ARCHMATRIX_CALL(receiving, __poll_chk)
ARCHMATRIX_CALL(receiving, ppoll)
ARCHMATRIX_CALL(receiving, __ppoll_chk)
ARCHMATRIX_CALL(receiving, select)
ARCHMATRIX_CALL(receiving, pselect)
ARCHMATRIX_CALL(receiving, epoll_wait)
ARCHMATRIX_CALL(receiving, epoll_pwait)
ARCHMATRIX_CALL(receiving, epoll_pwait2)
ARCHMATRIX_CALL(receiving, fread)
ARCHMATRIX_CALL(receiving, __fread_chk)
ARCHMATRIX_CALL(receiving, fgets)
ARCHMATRIX_CALL(receiving, __fgets_chk)
ARCHMATRIX_CALL(receiving, fgetc)
ARCHMATRIX_CALL(receiving, getc)
ARCHMATRIX_CALL(receiving, getline)
ARCHMATRIX_CALL(receiving, getdelim)
ARCHMATRIX_CALL(receiving, __getdelim)
ARCHMATRIX_CALL(receiving, mq_receive)
ARCHMATRIX_CALL(receiving, mq_timedreceive)
ARCHMATRIX_CALL(receiving, msgrcv)
ARCHMATRIX_CALL(receiving, semop)
ARCHMATRIX_CALL(receiving, semtimedop)
ARCHMATRIX_CALL(receiving, flock)
ARCHMATRIX_CALL(receiving, lockf)
ARCHMATRIX_CALL(receiving, sigwait)
ARCHMATRIX_CALL(receiving, sigwaitinfo)
ARCHMATRIX_CALL(receiving, sigtimedwait)
ARCHMATRIX_CALL(receiving, sigsuspend)
ARCHMATRIX_CALL(receiving, pause)
ARCHMATRIX_CALL(receiving, wait)
ARCHMATRIX_CALL(receiving, waitpid)
ARCHMATRIX_CALL(receiving, waitid)

}  // namespace archmatrix::runtime::weak
