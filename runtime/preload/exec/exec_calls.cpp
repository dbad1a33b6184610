// Every exec function needs its own definition, because glibc's call execve from inside.
#include <alloca.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <unistd.h>

#include "runtime/preload/core/interpose.h"
#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/text.h"
#include "runtime/preload/exec/exec.h"

namespace archmatrix::runtime {
namespace {

int execute_path(const char* path, char* const* arguments, char* const* environment) {
  return static_cast<int>(raw_execve(path, arguments, environment));
}

int execute_name(const char* name, char* const* arguments, char* const* environment) {
  return static_cast<int>(
      search_and_execute(name, arguments, environment, PlainText::kGiveToShell));
}

enum class ListedEnvironment { kAbsent, kFollows };

int execute_listed(decltype(execute_path)* execute, const char* path, const char* first,
                   va_list rest, ListedEnvironment listed) {
  va_list counted;
  va_copy(counted, rest);
  size_t count = 0;
  for (const char* next = first; next != nullptr; next = va_arg(counted, const char*)) {
    ++count;
  }
  va_end(counted);
  auto* arguments = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (size_t index = 1; index <= count; ++index) {
    arguments[index] = va_arg(rest, char*);
  }
  return execute(path, arguments,
                 listed == ListedEnvironment::kFollows ? va_arg(rest, char* const*) : environ);
}

}  // namespace

long raw_execveat(int folder, const char* path, char* const* arguments, char* const* environment,
                  int flags) {
  const bool is_relative = *path != '/' && folder != AT_FDCWD;
  char link[1];
  if ((flags & ~(AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW)) != 0) {
    return fail_with(EINVAL);
  }
  if (*path == '\0' && (flags & AT_EMPTY_PATH) == 0) {
    return fail_with(ENOENT);
  }
  if (strlen(path) >= PATH_MAX) {
    return fail_with(ENAMETOOLONG);
  }
  if (is_relative && fcntl(folder, F_GETFD) < 0) {
    return -1;
  }
  if ((flags & AT_SYMLINK_NOFOLLOW) != 0 && readlinkat(folder, path, link, sizeof(link)) >= 0) {
    return fail_with(ELOOP);
  }
  if (!is_relative) {
    return raw_execve(path, arguments, environment);
  }
  auto* whole =
      static_cast<char*>(alloca(sizeof(kDescriptorFolder) + sizeof(NumberText) + strlen(path)));
  char* end = stpcpy(stpcpy(whole, kDescriptorFolder), NumberText::decimal(folder).text());
  stpcpy(stpcpy(end, *path == '\0' ? "" : "/"), path);
  return raw_execve(whole, arguments, environment);
}

ARCHMATRIX_REPLACE(int, execve, const char* path, char* const* arguments,
                   char* const* environment) {
  return execute_path(path, arguments, environment);
}

ARCHMATRIX_REPLACE(int, execv, const char* path, char* const* arguments) {
  return execute_path(path, arguments, environ);
}

ARCHMATRIX_REPLACE(int, execvpe, const char* name, char* const* arguments,
                   char* const* environment) {
  return execute_name(name, arguments, environment);
}

ARCHMATRIX_REPLACE(int, execvp, const char* name, char* const* arguments) {
  return execute_name(name, arguments, environ);
}

ARCHMATRIX_REPLACE(int, execl, const char* path, const char* first, ...) {
  va_list rest;
  va_start(rest, first);
  const int result = execute_listed(execute_path, path, first, rest, ListedEnvironment::kAbsent);
  va_end(rest);
  return result;
}

ARCHMATRIX_REPLACE(int, execle, const char* path, const char* first, ...) {
  va_list rest;
  va_start(rest, first);
  const int result = execute_listed(execute_path, path, first, rest, ListedEnvironment::kFollows);
  va_end(rest);
  return result;
}

ARCHMATRIX_REPLACE(int, execlp, const char* name, const char* first, ...) {
  va_list rest;
  va_start(rest, first);
  const int result = execute_listed(execute_name, name, first, rest, ListedEnvironment::kAbsent);
  va_end(rest);
  return result;
}

ARCHMATRIX_REPLACE(int, execveat, int folder, const char* path, char* const* arguments,
                   char* const* environment, int flags) {
  return static_cast<int>(raw_execveat(folder, path, arguments, environment, flags));
}

ARCHMATRIX_REPLACE(int, fexecve, int descriptor, char* const* arguments, char* const* environment) {
  if (descriptor < 0 || arguments == nullptr || environment == nullptr) {
    return fail_with(EINVAL);
  }
  return static_cast<int>(raw_execveat(descriptor, "", arguments, environment, AT_EMPTY_PATH));
}

}  // namespace archmatrix::runtime
