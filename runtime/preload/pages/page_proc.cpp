#include "runtime/preload/pages/page_proc.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/page_size.h"
#include "runtime/preload/core/text.h"
#include "runtime/preload/pages/mapping_layout.h"

namespace archmatrix::runtime {
namespace {

void append_bytes(long file, const void* bytes, size_t size) {
  kernel_call(SYS_write, file, as_argument(bytes), static_cast<long>(size));
}

// Copies `text`, turning its words from `first` to `last` (counted from `from`) into larger pages.
void copy_scaling_words(long copy, const char* text, const char* from, int first, int last) {
  const unsigned long ratio = page_size() / host_page_size();
  for (int index = 0; index <= last && *from != '\0'; ++index) {
    if (index >= first) {
      char* end = nullptr;
      const unsigned long pages = (strtoul(from, &end, 10) + ratio - 1) / ratio;
      const NumberText number = NumberText::decimal(static_cast<long>(pages));
      append_bytes(copy, text, from - text);
      append_bytes(copy, number.text(), strlen(number.text()));
      text = end;
    }
    from += strcspn(from, " ");
    from += strspn(from, " ");
  }
  append_bytes(copy, text, strlen(text));
}

void copy_statm(long copy, char* text, size_t /*size*/) {
  constexpr int kLastCount = 6;
  copy_scaling_words(copy, text, text, 0, kLastCount);
}

void copy_stat(long copy, char* text, size_t /*size*/) {
  // Counted from the end of the command's name, which may hold spaces.
  constexpr int kResidentPages = 22;
  const char* name_end = strrchr(text, ')');
  copy_scaling_words(copy, text, name_end == nullptr ? "" : name_end, kResidentPages,
                     kResidentPages);
}

void copy_auxv(long copy, char* bytes, size_t size) {
  auto* entries = reinterpret_cast<ElfW(auxv_t)*>(bytes);
  for (size_t index = 0; index < size / sizeof(*entries); ++index) {
    if (entries[index].a_type == AT_PAGESZ) {
      entries[index].a_un.a_val = page_size();
    }
  }
  append_bytes(copy, bytes, size);
}

// Kept out of line, so that other opens do not pay for its buffer on a small stack.
[[gnu::noinline]] int open_edited_copy(const char* path, int flags,
                                       void (*edit)(long copy, char* contents, size_t size)) {
  alignas(ElfW(auxv_t)) char contents[1280];
  const size_t size = KernelFile(path, O_RDONLY).read(contents, sizeof(contents) - 1);
  if (size == 0) {
    return -1;
  }
  contents[size] = '\0';
  const long copy = kernel_call(SYS_memfd_create, as_argument(base_name(path)),
                                (flags & O_CLOEXEC) != 0 ? MFD_CLOEXEC : 0);
  if (copy >= 0) {
    edit(copy, contents, size);
    kernel_call(SYS_lseek, copy, 0, SEEK_SET);
  }
  return static_cast<int>(copy);
}

}  // namespace

int open_paged_proc_file(const char* path, int flags) {
  if (path == nullptr || after_prefix(path, "/proc/") == nullptr ||
      (flags & (O_ACCMODE | O_PATH | O_DIRECTORY)) != O_RDONLY || page_size() == host_page_size()) {
    return -1;
  }
  const KeepErrno keep_errno;
  const char* name = base_name(path);
  if (same_text(name, "maps") || same_text(name, "smaps")) {
    note_mappings_were_listed();
  } else if (same_text(name, "statm")) {
    return open_edited_copy(path, flags, copy_statm);
  } else if (same_text(name, "stat") && !same_text(path, "/proc/stat")) {
    return open_edited_copy(path, flags, copy_stat);
  } else if (same_text(name, "auxv")) {
    return open_edited_copy(path, flags, copy_auxv);
  }
  return -1;
}

}  // namespace archmatrix::runtime
