#include "runtime/preload/exec/scratch.h"

#include <string.h>
#include <sys/mman.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/kernel.h"

namespace archmatrix::runtime {

#ifdef ARCHMATRIX_LAUNCHER
constexpr auto libc_mmap = mmap;
#else
ARCHMATRIX_NEXT(libc_mmap, void*, mmap, void*, size_t, int, int, int, off_t);
#endif

namespace {

// A vfork child that execs leaves its scratch mapped in its parent, with which it also shares this
// variable. The next exec from that thread releases it.
struct LatestScratch {
  void* start;
  size_t size;
  long process;
};
[[gnu::tls_model("initial-exec")]] thread_local LatestScratch latest_scratch;

void release_scratch(void* start, size_t size) {
  const KeepErrno keep_errno;
  latest_scratch.start = nullptr;
  kernel_call(SYS_munmap, as_argument(start), static_cast<long>(size));
}

size_t scratch_size(const char* const* arguments, const char* const* environment) {
  constexpr size_t kForPaths = 256 * 1024;
  constexpr size_t kForEachEntry = 256;
  constexpr size_t kCopies = 8;
  const size_t variables = count_texts(environment);
  size_t size = kForPaths + kForEachEntry * (count_texts(arguments) + variables);
  for (size_t index = 0; index < variables; ++index) {
    size += kCopies * strlen(environment[index]);
  }
  return size;
}

}  // namespace

size_t count_texts(const char* const* texts) {
  size_t count = 0;
  while (texts != nullptr && texts[count] != nullptr) {
    ++count;
  }
  return count;
}

Scratch::Scratch(const char* const* arguments, const char* const* environment)
    : size_(scratch_size(arguments, environment)) {
  const long process = kernel_call(SYS_getpid);
  if (latest_scratch.start != nullptr && latest_scratch.process != process) {
    release_scratch(latest_scratch.start, latest_scratch.size);
  }
  void* mapped =
      libc_mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped != MAP_FAILED) {
    start_ = static_cast<char*>(mapped);
    latest_scratch = {mapped, size_, process};
  }
}

Scratch::~Scratch() {
  if (is_usable()) {
    release_scratch(start_, size_);
  }
}

void* Scratch::take_bytes(size_t size) {
  constexpr size_t kAlignment = 8;
  void* taken = start_ + used_;
  used_ += (size + kAlignment - 1) / kAlignment * kAlignment;
  if (used_ > size_) {
    __builtin_trap();
  }
  return taken;
}

char* Scratch::join(std::initializer_list<const char*> parts) {
  size_t length = 0;
  for (const char* part : parts) {
    length += strlen(part);
  }
  char* joined = take<char>(length + 1);
  char* end = joined;
  for (const char* part : parts) {
    end = stpcpy(end, part);
  }
  return joined;
}

void TextList::add_all(const char* const* texts) {
  for (; texts != nullptr && *texts != nullptr; ++texts) {
    add(*texts);
  }
}

}  // namespace archmatrix::runtime
