#include "runtime/preload/exec/handover.h"

#include "runtime/preload/core/journal.h"
#include "runtime/preload/core/profile.h"
#include "runtime/preload/core/text.h"
#include "runtime/preload/exec/loader_lists.h"
#include "runtime/protocol/variables.h"

namespace archmatrix::runtime {
namespace {

// The order in which these two arrive says whether the environment was reversed.
constexpr char kBlockBegin[] = "ARCHMATRIX_HANDOVER_BEGIN=";
constexpr char kBlockEnd[] = "ARCHMATRIX_HANDOVER_END=";
// Tags a variable by name, as emulators differ in where they put those that -E gives them.
constexpr char kAddedPrefix[] = "ARCHMATRIX_ADDED_";
constexpr char kDisplacedPrefix[] = "ARCHMATRIX_DISPLACED_";
constexpr size_t kMostAddedVariables = 8;

size_t index_of_text(char* const* texts, const char* wanted) {
  size_t index = 0;
  while (texts[index] != nullptr && !same_text(texts[index], wanted)) {
    ++index;
  }
  return index;
}

void reverse_texts(char** texts, size_t count) {
  for (size_t index = 0; index < count / 2; ++index) {
    char* const first = texts[index];
    texts[index] = texts[count - 1 - index];
    texts[count - 1 - index] = first;
  }
}

bool is_tagged_as_added(const char* entry, char* const* tags, char* const* tags_end) {
  for (; tags != tags_end; ++tags) {
    const char* name = after_prefix(*tags, kAddedPrefix);
    if (name != nullptr && after_prefix(entry, name) != nullptr) {
      return true;
    }
  }
  return false;
}

// A copy of the environment that the caller gave, to which a block can be added.
class Handover {
 public:
  Handover(char* const* environment, Scratch& scratch)
      : scratch_(scratch),
        given_(scratch, count_texts(environment)),
        block_(scratch, 2 * (count_texts(environment) + kMostAddedVariables)) {
    given_.add_all(environment);
    // A library's constructor can start a program before ours has run.
    undo_handover(given_.texts());
  }

  char** given() const { return given_.texts(); }
  const char* find(const char* name) const { return find_variable(given(), name); }

  void displace(char*& entry) { entry = scratch_.join({kDisplacedPrefix, entry}); }

  // For a variable that reaches the program by another way.
  void tag(const char* entry) {
    char* tag = scratch_.join({kAddedPrefix, entry});
    strchr(tag, '=')[1] = '\0';
    block_.add(tag);
  }

  void add(const char* entry) {
    tag(entry);
    block_.add(entry);
  }

  void set(const char* name, const char* value) {
    for (char** entry = given(); *entry != nullptr; ++entry) {
      if (value_if_named(*entry, name) != nullptr) {
        displace(*entry);
      }
    }
    add(scratch_.join({name, "=", value}));
  }

  void carry_target() {
    const char* named = find(protocol::kProfileVariable);
    if (named == nullptr || !same_text(named, profile().path)) {
      set(protocol::kProfileVariable, profile().path);
    }
    if (find(protocol::kJournalVariable) == nullptr && *journal_path() != '\0') {
      set(protocol::kJournalVariable, journal_path());
    }
  }

  char** with_block() const {
    TextList all(scratch_, count_texts(given()) + count_texts(block_.texts()) + 2);
    all.add_all(given());
    all.add(kBlockBegin);
    all.add_all(block_.texts());
    all.add(kBlockEnd);
    return all.texts();
  }

 private:
  Scratch& scratch_;
  TextList given_;
  TextList block_;
};

const char* join_lists(const char* first, const char* second, Scratch& scratch) {
  return scratch.join({first, *first != '\0' && *second != '\0' ? ":" : "", second});
}

// LD_PRELOAD has no way to quote a space.
bool can_preload_by_path() {
  return strchr(profile().host_runtime, ' ') == nullptr;
}

char** with_preloads(char* const* environment, const char* preloads, Scratch& scratch) {
  TextList result(scratch, count_texts(environment) + 1);
  for (; *environment != nullptr; ++environment) {
    if (value_if_named(*environment, kPreloadVariable) == nullptr) {
      result.add(*environment);
    }
  }
  if (*preloads != '\0') {
    result.add(scratch.join({kPreloadVariable, "=", preloads}));
  }
  return result.texts();
}

// The emulator looks for a guest's files under the root first. The short name has no spaces.
const char* guest_runtime_name() {
  const char* within_root = after_prefix(profile().guest_runtime, profile().root);
  return within_root != nullptr && *within_root == '/' ? within_root : profile().guest_runtime;
}

}  // namespace

void undo_handover(char** environment) {
  const size_t count = count_texts(environment);
  if (count == 0) {
    return;
  }
  size_t begin = index_of_text(environment, kBlockBegin);
  size_t end = index_of_text(environment, kBlockEnd);
  if (begin == count || end == count) {
    return;
  }
  if (end < begin) {
    reverse_texts(environment, count);
    begin = count - 1 - begin;
    end = count - 1 - end;
  }
  const auto is_ours = [=](size_t index) { return index >= begin && index <= end; };
  // The tags are still needed, so what goes is first only marked.
  for (size_t index = 0; index < count; ++index) {
    if (!is_ours(index) &&
        is_tagged_as_added(environment[index], environment + begin, environment + end)) {
      environment[index] = nullptr;
    }
  }
  size_t kept = 0;
  for (size_t index = 0; index < count; ++index) {
    char* entry = environment[index];
    environment[index] = nullptr;
    if (entry != nullptr && !is_ours(index)) {
      const char* original = after_prefix(entry, kDisplacedPrefix);
      environment[kept++] = original == nullptr ? entry : const_cast<char*>(original);
    }
  }
}

char** hand_over_to_host(char* const* environment, Scratch& scratch) {
  Handover handover(environment, scratch);
  handover.carry_target();
  const char* runtime = profile().host_runtime;
  const char* folders = library_path_for(Side::kHost, handover.find(kLibraryPathVariable), scratch);
  if (!can_preload_by_path()) {
    char* folder = scratch.join({runtime});
    runtime = base_name(runtime);
    folder[runtime - profile().host_runtime] = '\0';
    folders = join_lists(folders, folder, scratch);
  }
  if (*folders != '\0' || handover.find(kLibraryPathVariable) != nullptr) {
    handover.set(kLibraryPathVariable, folders);
  }
  const char* preloads = preloads_for(Side::kHost, handover.find(kPreloadVariable), scratch);
  handover.set(kPreloadVariable, join_lists(preloads, runtime, scratch));
  // AddressSanitizer refuses to start behind a preloaded library.
  constexpr char kSanitizerVariable[] = "ASAN_OPTIONS";
  const char* options = handover.find(kSanitizerVariable);
  handover.set(kSanitizerVariable,
               join_lists("verify_asan_link_order=0", options == nullptr ? "" : options, scratch));
  return handover.with_block();
}

char** pass_through_host(char* const* environment, Scratch& scratch) {
  const Handover handover(environment, scratch);
  if (handover.find(protocol::kProfileVariable) == nullptr || !can_preload_by_path()) {
    return handover.given();
  }
  const char* preloads = preloads_without_runtime(handover.find(kPreloadVariable), scratch);
  return with_preloads(handover.given(), join_lists(preloads, profile().host_runtime, scratch),
                       scratch);
}

char** leave_target(char* const* environment, Scratch& scratch) {
  const Handover handover(environment, scratch);
  const char* preloads = preloads_without_runtime(handover.find(kPreloadVariable), scratch);
  return with_preloads(handover.given(), preloads, scratch);
}

char** hand_over_to_guest(char* const* environment, bool has_runtime, TextList& emulator_arguments,
                          Scratch& scratch) {
  Handover handover(environment, scratch);
  TextList plain(scratch, count_texts(environment) + 1);
  const auto set_in_guest = [&](const char* entry) {
    // The emulator splits -E at commas, so such a value has to pass through its own loader.
    if (strchr(entry, ',') != nullptr) {
      handover.add(entry);
      plain.add(entry);
    } else {
      handover.tag(entry);
      emulator_arguments.add("-E");
      emulator_arguments.add(entry);
    }
  };
  const char* preloads = preloads_for(Side::kTarget, handover.find(kPreloadVariable), scratch);
  for (char** entry = handover.given(); *entry != nullptr; ++entry) {
    if (after_prefix(*entry, "LD_") == nullptr || strchr(*entry, '=') == nullptr) {
      plain.add(*entry);
      continue;
    }
    const char* folders = value_if_named(*entry, kLibraryPathVariable);
    if (has_runtime && folders != nullptr) {
      set_in_guest(scratch.join(
          {kLibraryPathVariable, "=", library_path_for(Side::kTarget, folders, scratch)}));
    } else if (!has_runtime || value_if_named(*entry, kPreloadVariable) == nullptr) {
      set_in_guest(*entry);
    }
    handover.displace(*entry);
  }
  if (!has_runtime) {
    return plain.texts();
  }
  // Not by the root's etc/ld.so.preload: on aarch64 and riscv64, QEMU hides that from the loader.
  set_in_guest(
      scratch.join({kPreloadVariable, "=", join_lists(preloads, guest_runtime_name(), scratch)}));
  handover.carry_target();
  return handover.with_block();
}

}  // namespace archmatrix::runtime
