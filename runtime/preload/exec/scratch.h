// Memory for getting one exec ready. It is neither the heap, which the child of a threaded program
// may not use, nor the stack, which may be two pages long.
#pragma once

#include <stddef.h>

#include <initializer_list>

namespace archmatrix::runtime {

// The length of a list that ends with a null; a null list is empty.
size_t count_texts(const char* const* texts);

class Scratch {
 public:
  // Has room for a few paths and a few copies of these lists.
  Scratch(const char* const* arguments, const char* const* environment);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  bool is_usable() const { return start_ != nullptr; }

  // Zeroed, and valid until the Scratch ends.
  template <typename Element>
  Element* take(size_t count) {
    return static_cast<Element*>(take_bytes(count * sizeof(Element)));
  }

  char* join(std::initializer_list<const char*> parts);

 private:
  void* take_bytes(size_t size);

  char* start_ = nullptr;
  size_t size_;
  size_t used_ = 0;
};

// An argument list or an environment, always ended by a null.
class TextList {
 public:
  TextList(Scratch& scratch, size_t capacity) : texts_(scratch.take<char*>(capacity + 1)) {}

  void add(const char* text) { texts_[count_++] = const_cast<char*>(text); }
  void add_all(const char* const* texts);
  char** texts() const { return texts_; }

 private:
  char** texts_;
  size_t count_ = 0;
};

}  // namespace archmatrix::runtime
