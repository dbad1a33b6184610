#include "harness/explain/backtrace.h"

#include <fmt/core.h>

#include "harness/support/file_state.h"
#include "harness/unwind/unwind.h"
#include "runtime/protocol/profile.h"

namespace archmatrix {
namespace {

constexpr size_t kMostLines = 20;
constexpr size_t kLongestName = 90;
constexpr size_t kWidestColumn = 40;

bool is_runtime(const SourcePlace& place, const CodeFile& file) {
  return file.path().filename() == protocol::kRuntimeLibrary ||
         mentions(place.file.native(), "/runtime/preload/");
}

// What lies beyond a test's body is the same for every test.
bool is_test_runner(const Call& call) {
  return mentions(call.function, "testing::internal::Handle") ||
         call.function == "testing::Test::Run";
}

// glibc has inner names for its functions, at the same addresses.
std::string public_name(const std::string& name) {
  for (const std::string_view prefix : {"_IO_", "__libc_"}) {
    if (name.starts_with(prefix) && !mentions(name.substr(prefix.size()), "_")) {
      return name.substr(prefix.size());
    }
  }
  return name.starts_with("__str") ? name.substr(2) : name;
}

std::string shortened(const std::string& name) {
  return name.size() <= kLongestName ? name : name.substr(0, kLongestName) + "…";
}

}  // namespace

Backtrace::Backtrace(const UserPaths& paths, const ThreadState& thread) {
  for (const Frame& frame : unwind(thread)) {
    if (!frame.callee.empty() && (calls_.empty() || calls_.back().function != frame.callee)) {
      calls_.push_back({shortened(frame.callee), "a library", false, true});
    }
    add(paths, thread.code(), thread.instruction_of(frame), frame.is_inferred);
  }
  calls_.erase(
      std::find_if(calls_.begin() + (calls_.empty() ? 0 : 1), calls_.end(), is_test_runner),
      calls_.end());
}

Backtrace::Backtrace(const UserPaths& paths, const LoadedCode& code, Address return_address) {
  const CodeFile* file = code.locate(return_address).file;
  add(paths, code, return_address - (file == nullptr ? 0 : call_distance(file->machine())), false);
}

void Backtrace::add(const UserPaths& paths, const LoadedCode& code, Address address,
                    bool is_inferred) {
  const auto [file, offset] = code.locate(address);
  if (file == nullptr) {
    calls_.push_back({"", fmt::format("{:#x}", address), false, is_inferred});
    return;
  }
  const std::string file_name = file->path().filename();
  for (const SourcePlace& place : file->places_at(offset)) {
    Call call{shortened(place.function), file_name, false, is_inferred};
    if (is_runtime(place, *file)) {
      // Only the libc function that it stands in for means anything to the user.
      call = {replace_all(place.function, "__wrap_", ""), "libc", false, is_inferred};
      if (&place != &file->places_at(offset).back() || mentions(call.function, "::") ||
          call.function.empty() || (!calls_.empty() && calls_.back().function == call.function)) {
        continue;
      }
    } else if (!place.file.empty()) {
      call.place = fmt::format("{}:{}", paths.short_name(place.file), place.line);
      call.is_users = !is_system_path(place.file.lexically_normal().native()) ||
                      is_inside(place.file, paths.project);
    } else if (const std::optional<Symbol> function = code.function_at(address)) {
      call.function = shortened(public_name(function->name));
    } else {
      call.place += fmt::format("+{:#x}", offset);
    }
    calls_.push_back(call);
  }
}

const Call* Backtrace::users_call() const {
  const auto found =
      std::find_if(calls_.begin(), calls_.end(), [](const Call& call) { return call.is_users; });
  return found == calls_.end() ? nullptr : &*found;
}

std::string Backtrace::site() const {
  const Call* call = users_call();
  return call == nullptr ? "" : call->function + " " + call->place;
}

std::string Backtrace::caller() const {
  const Call* inner = users_call();
  if (inner == nullptr) {
    return "";
  }
  // The compiler may split a function in two, so that it seems to call itself.
  const Call* end = calls_.data() + calls_.size();
  const Call* outer = std::find_if(inner, end, [&](const Call& call) {
    return call.is_users && call.function != inner->function;
  });
  return outer == end ? "" : outer->function + " " + outer->place;
}

std::string Backtrace::summary() const {
  if (calls_.empty()) {
    return "";
  }
  const Call& top = calls_.front();
  const Call* own = users_call();
  if (own == &top || own == nullptr) {
    return fmt::format("in {}  {}", top.function.empty() ? "unnamed code" : top.function,
                       top.place);
  }
  // A library's inner function may have no name, where the one that the user called has.
  const Call* named = own - 1;
  const bool is_raising = top.function.empty() || mentions(top.function, "pthread_kill");
  const std::string& name = is_raising ? named->function : top.function;
  return fmt::format("{}called from {}  {}", name.empty() ? "" : "in " + name + ", ", own->function,
                     own->place);
}

std::string Backtrace::text() const {
  size_t width = 1;
  for (const Call& call : calls_) {
    width = std::max(width, std::min(call.function.size(), kWidestColumn));
  }
  Strings shown;
  for (auto call = calls_.begin(); call != calls_.end();) {
    if (shown.size() >= kMostLines) {
      shown.emplace_back("…");
      break;
    }
    if (call->is_inferred && (call == calls_.begin() || !call[-1].is_inferred)) {
      shown.emplace_back("(no unwind table here: the calls below are inferred)");
    }
    const auto next = std::find_if(call, calls_.end(), [&](const Call& other) {
      return other.place != call->place || other.function != call->function;
    });
    shown.push_back(fmt::format("{:<{}}  {}{}", call->function.empty() ? "?" : call->function,
                                width, call->place,
                                next - call > 1 ? fmt::format("  ({} times)", next - call) : ""));
    call = next;
  }
  return join(shown, "\n");
}

}  // namespace archmatrix
