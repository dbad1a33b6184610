// The beginnings and ends of threads, processes and memory.
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "runtime/ordering/blind_spots.h"
#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/weak/locations.h"
#include "runtime/weak/schedule.h"
#include "runtime/weak/shared_memory.h"

extern "C" void __libc_free(void*);

namespace archmatrix::runtime::weak {

ARCHMATRIX_NEXT(next_free, void, free, void*);

namespace {

// Lives on the creator's stack until `has_started`.
struct Birth {
  void* (*body)(void*);
  void* argument;
  int number;
  Clock known;
  int has_started;
};

pthread_key_t ending_key;
constinit pthread_once_t preparation = PTHREAD_ONCE_INIT;

uintptr_t address_of(const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

void forget(const void* start, size_t size) {
  if (holds_any(address_of(start), size)) {
    if (const Section section; section.is_open()) {
      forget_locations(address_of(start), size);
    }
  }
}

// Another allocator is either instrumented, or a blind spot.
void forget_block(void* block) {
  if (block != nullptr && next_free == &__libc_free) {
    forget(block, malloc_usable_size(block));
  }
}

void replace_mapping(void* start, size_t size) {
  forget(start, size);
  note_unmapping(address_of(start), size);
}

void end_thread(void* /*value*/) {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    void* stack = nullptr;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &stack, &size);
    pthread_attr_destroy(&attributes);
    forget(stack, size);
  }
  if (const Section section; section.is_open()) {
    give_up_turn();
  }
  // Otherwise this is noticed only when a load is about to be stale, and more seeds would be tried.
  if (const char* unseen = blind_spot()) {
    Section::give_up(unseen);
  }
}

void* begin_thread(void* pointer) {
  Birth& shared = *static_cast<Birth*>(pointer);
  const Birth birth = shared;
  become_thread(birth.number, birth.known);
  pthread_setspecific(ending_key, &ending_key);
  {
    Section section;
    __atomic_store_n(&shared.has_started, 1, __ATOMIC_RELEASE);
    wake(shared.has_started);
    offer_turn(section);
  }
  return birth.body(birth.argument);
}

// The other threads are gone, perhaps from the midst of a change to the table.
void restart_in_child() {
  Section::restart_in_child();
  restart_schedule_in_child();
  forget_locations(1, SIZE_MAX / 2);
}

void prepare() {
  if (!reserve_locations() || pthread_key_create(&ending_key, end_thread) != 0) {
    Section::give_up("there was no memory for the model");
  }
}

// Early, so that the program's own handlers for a child run after ours.
[[gnu::constructor]] void watch_forks() {
  pthread_atfork(note_fork, nullptr, restart_in_child);
}

void* note_mapping(void* start, size_t size, int flags) {
  if (start != MAP_FAILED) {
    replace_mapping(start, size);
    if ((flags & MAP_SHARED) != 0) {
      note_shared_mapping(address_of(start), size, (flags & MAP_ANONYMOUS) != 0);
    }
  }
  return start;
}

}  // namespace

// The creator waits for the thread to arrive, so that the seed alone says which goes first.
ARCHMATRIX_INTERPOSE(int, pthread_create, pthread_t* thread, const pthread_attr_t* attributes,
                     void* (*body)(void*), void* argument) {
  pthread_once(&preparation, prepare);
  survey_libraries();
  Section::start();
  Birth birth{body, argument, 0, {}, 0};
  if (const Section section; section.is_open()) {
    birth.number = next_thread_number();
    birth.known = release_clock();
    begin_creation();
  }
  if (birth.number == 0) {
    return next_pthread_create(thread, attributes, body, argument);
  }
  const int error = next_pthread_create(thread, attributes, begin_thread, &birth);
  Section section;
  while (error == 0 && __atomic_load_n(&birth.has_started, __ATOMIC_ACQUIRE) == 0) {
    if (section.is_open()) {
      section.wait_while(birth.has_started, 0);
    } else {
      nap(100);
    }
  }
  if (section.is_open()) {
    end_creation();
    // Mostly the creator goes on, so that the first of several threads has no head start.
    if (self.random.one_in(3)) {
      offer_turn(section);
    }
  }
  return error;
}

ARCHMATRIX_REPLACE(void, free, void* block) {
  forget_block(block);
  next_free(block);
}

ARCHMATRIX_INTERPOSE(void*, realloc, void* block, size_t size) {
  forget_block(block);
  return next_realloc(block, size);
}

ARCHMATRIX_INTERPOSE(void*, mmap, void* hint, size_t size, int protection, int flags, int file,
                     off_t offset) {
  return note_mapping(next_mmap(hint, size, protection, flags, file, offset), size, flags);
}

ARCHMATRIX_REPLACE(void*, mmap64, void* hint, size_t size, int protection, int flags, int file,
                   off64_t offset) {
  return interposed_mmap(hint, size, protection, flags, file, offset);
}

ARCHMATRIX_INTERPOSE(void*, mremap, void* start, size_t size, size_t new_size, int flags,
                     void* place) {
  const bool was_shared = is_in_shared_mapping(address_of(start));
  void* moved = next_mremap(start, size, new_size, flags, place);
  if (moved != MAP_FAILED && moved != start) {
    forget(start, size);
  }
  return was_shared ? note_mapping(moved, new_size, MAP_SHARED) : moved;
}

ARCHMATRIX_INTERPOSE(int, munmap, void* start, size_t size) {
  if (address_of(start) % 4096 == 0) {
    replace_mapping(start, size);
  }
  return next_munmap(start, size);
}

ARCHMATRIX_INTERPOSE(void*, shmat, int segment, const void* hint, int flags) {
  void* start = next_shmat(segment, hint, flags);
  const KeepErrno keep_errno;
  shmid_ds state{};
  shmctl(segment, IPC_STAT, &state);
  return note_mapping(start, state.shm_segsz, MAP_SHARED);
}

}  // namespace archmatrix::runtime::weak
