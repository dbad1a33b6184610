// One way to stand in front of a libc function, in both builds of the runtime:
//
//   ARCHMATRIX_INTERPOSE(int, mlock, const void* address, size_t length) {
//     return next_mlock(address, length);
//   }
//
// Use it in namespace archmatrix::runtime, outside any anonymous namespace. The shared library
// exports `mlock`; the static object defines `__wrap_mlock`. `next_mlock` may be called at any
// time, also before any constructor has run, and does not allocate.
//
// The name is the exact symbol, whatever the headers redirect it to. So a function with large-file
// or 64-bit-time variants needs one definition for each (mmap and mmap64), with off_t for the plain
// one and off64_t for the other. A definition serves every version of its symbol, and `next_` is
// the default version.
#pragma once

#include <dlfcn.h>

#ifdef ARCHMATRIX_STATIC

// Declares `alias` as libc's own `name`, which some file of the runtime must interpose.
#define ARCHMATRIX_NEXT(alias, Result, name, ...) \
  extern "C" Result alias(__VA_ARGS__) __asm__("__real_" #name)

// Weak, so that a test that wraps the same function itself still links.
#define ARCHMATRIX_EXPORT(Result, name, ...) \
  extern "C" [[gnu::weak]] Result interposed_##name(__VA_ARGS__) __asm__("__wrap_" #name)

#else

namespace archmatrix::runtime {

// So it is when a library that needs this one is preloaded into a program that does not.
inline bool follows_libc() {
  return dlsym(RTLD_NEXT, "getpid") == nullptr;
}

// A symbol of the libraries that come after the runtime. The linker gathers all of them in one
// section, so that start-up can look them up before the program has threads or handlers.
struct NextSymbol {
  const char* name;
  void* address;

  void* find() {
    void* found = __atomic_load_n(&address, __ATOMIC_RELAXED);
    if (found == nullptr) {
      found = dlsym(RTLD_NEXT, name);
#ifdef ARCHMATRIX_HOST
      found = found == nullptr && follows_libc() ? dlsym(RTLD_DEFAULT, name) : found;
#endif
      __atomic_store_n(&address, found, __ATOMIC_RELAXED);
    }
    return found;
  }
};

template <typename Function>
struct NextFunction {
  NextSymbol* symbol;

  // A call goes through this conversion, which keeps the parameters' own types.
  operator Function*() const { return reinterpret_cast<Function*>(symbol->find()); }
};

}  // namespace archmatrix::runtime

// Declares `alias` as libc's own `name`, which some file of the runtime must interpose.
#define ARCHMATRIX_NEXT(alias, Result, name, ...)                                            \
  [[gnu::section("archmatrix_next"), gnu::used,                                              \
    gnu::aligned(                                                                            \
        sizeof(void*))]] static constinit ::archmatrix::runtime::NextSymbol alias##_symbol{  \
      #name, nullptr};                                                                       \
  [[maybe_unused]] static constexpr ::archmatrix::runtime::NextFunction<Result(__VA_ARGS__)> \
      alias {                                                                                \
    &alias##_symbol                                                                          \
  }

#define ARCHMATRIX_EXPORT(Result, name, ...) \
  extern "C" [[gnu::visibility("default")]] Result interposed_##name(__VA_ARGS__) __asm__(#name)

#endif

// Begins the definition of an interposed function that does not call the next one.
#define ARCHMATRIX_REPLACE(Result, name, ...)   \
  ARCHMATRIX_EXPORT(Result, name, __VA_ARGS__); \
  Result interposed_##name(__VA_ARGS__)

// Begins the definition of an interposed function, and declares `next_NAME`.
#define ARCHMATRIX_INTERPOSE(Result, name, ...)            \
  ARCHMATRIX_NEXT(next_##name, Result, name, __VA_ARGS__); \
  ARCHMATRIX_REPLACE(Result, name, __VA_ARGS__)
