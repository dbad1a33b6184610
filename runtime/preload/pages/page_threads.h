// Thread stacks and their guards in whole pages. glibc still lays them out, in real pages: each
// stack gets a page more than was asked for, and is reported from its first page boundary on.
#pragma once

#include <pthread.h>

namespace archmatrix::runtime {

// libc's pthread_create, with the stack and guard that the target's pages need.
int create_paged_thread(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*),
                        void* argument);

}  // namespace archmatrix::runtime
