// A failure's identity is a set of marks, such as "case load" or "assertion size == 4". No mark
// holds an address, a time or a line number. A failure is new if it has a mark that the old one
// lacks.
#pragma once

#include "harness/matrix/matrix.h"

namespace archmatrix {

// How each kind of mark begins.
namespace mark {
constexpr const char* kCase = "case ";
constexpr const char* kAssertion = "assertion ";
constexpr const char* kCrash = "crash ";
constexpr const char* kBuild = "build ";
constexpr const char* kMessage = "message ";
constexpr const char* kEnding = "result ";
// Inside a mark: the line before its own, where the file has its own line twice.
constexpr const char* kAfter = " ⟨after⟩ ";
// And the call that led to it.
constexpr const char* kFrom = " ⟨from⟩ ";
// The number of failures that the test gives. It is new only if it has grown.
constexpr const char* kCount = "count ";
// A whole mark: the test's framework did not reach its last case.
constexpr const char* kEndsEarly = "it ends early";
// Then how many cases it reached, and how many it did not. It is new only if both are worse.
constexpr const char* kReach = "cases reached and left: ";
// A whole mark: messages and exit statuses differ between runs, and so tell nothing.
constexpr const char* kVaries = "its messages vary";
}  // namespace mark

// The label of the detail that lists a failure's new marks.
constexpr const char* kNewMarksDetail = "new";
// And of the one that lists what a baseline has, and the test no longer shows.
constexpr const char* kMendedDetail = "mended";
constexpr const char* kWholeTest = "the whole test";

// With "#" for each address, duration and temporary file.
std::string steady_name(std::string_view text);
// With "#" for dates and other numbers too, unless a number is all that names a test.
std::string steady_message(std::string_view text);

// The marks of `now` that `before` does not account for.
Strings new_marks(const Strings& before, const Result& now);
// Puts them first in the details, in place of any that were told before.
void tell_new_marks(Result& result, const Strings& marks);
// Adds the marks of another run of the same code.
void widen_identity(Strings& identity, const Strings& other_run);

}  // namespace archmatrix
