#include "runtime/preload/exec/program.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/preload/core/text.h"

namespace archmatrix::runtime {
namespace {

// The kernel's own bounds.
constexpr size_t kScriptLineSize = 256;
constexpr int kMostNestedScripts = 5;

// Makes `program` the interpreter that `line`, the text after `#!`, names.
void follow_script_line(char* line, Program& program, Scratch& scratch) {
  constexpr char kBlanks[] = " \t";
  char* end = strchrnul(line, '\n');
  while (end > line && strchr(kBlanks, end[-1]) != nullptr) {
    --end;
  }
  *end = '\0';
  char* rest = line + strspn(line, kBlanks);
  const char* interpreter = strsep(&rest, kBlanks);
  TextList arguments(scratch, count_texts(program.arguments) + 2);
  arguments.add(interpreter);
  if (rest != nullptr) {
    arguments.add(rest + strspn(rest, kBlanks));
  }
  arguments.add(program.path);
  arguments.add_all(program.arguments + 1);
  program.path = interpreter;
  program.arguments = arguments.texts();
  program.error = *interpreter == '\0' ? ENOEXEC : exec_permission_error(interpreter);
}

const char* find_lasting_path(const KernelFile& file, const char* path, Scratch& scratch) {
  char* resolved = scratch.take<char>(PATH_MAX);
  const char* link =
      scratch.join({kDescriptorFolder, NumberText::decimal(file.descriptor()).text()});
  if (!read_link(link, resolved, PATH_MAX)) {
    return path;
  }
  return exec_permission_error(resolved) == 0 ? resolved : nullptr;
}

// The loader itself names no loader, yet it preloads the runtime.
bool is_named_like_loader(const char* path) {
  return after_prefix(base_name(path), "ld") != nullptr &&
         strstr(base_name(path), ".so") != nullptr;
}

void examine_elf_file(const KernelFile& file, Program& program, Scratch& scratch) {
  const ElfFile elf(file);
  program.side = elf.side();
  if (program.side == Side::kNotProgram) {
    return;
  }
  program.machine = elf.machine();
  program.lasting_path = find_lasting_path(file, program.path, scratch);
  char* loader = scratch.take<char>(PATH_MAX);
  program.loader = elf.read_loader(loader, PATH_MAX) ? loader : nullptr;
  program.has_runtime = program.loader != nullptr || is_named_like_loader(program.path) ||
                        elf.has_mark(protocol::kMarkRuntimeLinkedIn);
  program.has_fenced_stores =
      program.machine == EM_AARCH64 && elf.has_mark(protocol::kMarkFencedStores);
}

}  // namespace

int exec_permission_error(const char* path) {
  struct stat64 status;
  if (faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) != 0 || stat64(path, &status) != 0) {
    return errno;
  }
  return S_ISREG(status.st_mode) ? 0 : EACCES;
}

Program examine_program(const char* path, char* const* arguments, Scratch& scratch) {
  static constexpr const char* kEmptyName[] = {"", nullptr};
  Program program;
  program.path = path;
  program.arguments = count_texts(arguments) > 0 ? arguments : const_cast<char* const*>(kEmptyName);
  for (int depth = 0; program.error == 0; ++depth) {
    const KernelFile file(program.path, O_RDONLY);
    char* line = scratch.take<char>(kScriptLineSize);
    file.read(line, kScriptLineSize - 1);
    if (after_prefix(line, "#!") == nullptr) {
      examine_elf_file(file, program, scratch);
      break;
    }
    if (depth == kMostNestedScripts) {
      program.error = ELOOP;
    } else {
      follow_script_line(line + 2, program, scratch);
    }
  }
  return program;
}

}  // namespace archmatrix::runtime
