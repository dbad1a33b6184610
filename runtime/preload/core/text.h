// Small text helpers that neither allocate nor use the locale, so they are safe in a signal handler
// and in the child of a vfork.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

namespace archmatrix::runtime {

inline bool same_text(const char* left, const char* right) {
  return strcmp(left, right) == 0;
}

// What follows `prefix` in `text`, or null if `text` does not start with it.
inline const char* after_prefix(const char* text, const char* prefix) {
  const size_t length = strlen(prefix);
  return strncmp(text, prefix, length) == 0 ? text + length : nullptr;
}

// The value of `entry` if it reads NAME=VALUE, or null.
inline const char* value_if_named(const char* entry, const char* name) {
  const char* rest = after_prefix(entry, name);
  return rest != nullptr && *rest == '=' ? rest + 1 : nullptr;
}

// As getenv, on any environment. Shells replace getenv itself.
inline const char* find_variable(const char* const* environment, const char* name) {
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (const char* value = value_if_named(*environment, name)) {
      return value;
    }
  }
  return nullptr;
}

inline const char* base_name(const char* path) {
  const char* slash = strrchr(path, '/');
  return slash == nullptr ? path : slash + 1;
}

// A number as text, which lives as long as this object.
class NumberText {
 public:
  static NumberText decimal(long number) {
    const auto bits = static_cast<unsigned long>(number);
    return number < 0 ? NumberText("-", -bits, 10) : NumberText("", bits, 10);
  }
  static NumberText hexadecimal(unsigned long number) { return {"0x", number, 16}; }

  const char* text() const { return characters_ + start_; }

 private:
  NumberText(const char* prefix, unsigned long number, unsigned base) {
    do {
      characters_[--start_] = "0123456789abcdef"[number % base];
      number /= base;
    } while (number != 0);
    for (size_t left = strlen(prefix); left > 0; --left) {
      characters_[--start_] = prefix[left - 1];
    }
  }

  char characters_[24] = {};
  size_t start_ = sizeof(characters_) - 1;
};

}  // namespace archmatrix::runtime
