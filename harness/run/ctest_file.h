// The CTestTestfile.cmake of a test run: each test under its number, with its own properties and
// a stand-in for its command.
#pragma once

#include "harness/project/build_system.h"

namespace archmatrix {

// The label of the tests that are to run.
constexpr const char* kSelectedLabel = "selected";

// Runs of selected GoogleTest cases that ask nothing of CTest, each listed under its first. CTest
// starts one stand-in for such a run, as it would take longer than a forked case to start each.
std::map<size_t, std::vector<size_t>> plain_runs(const std::vector<TestCase>& tests,
                                                 const std::vector<bool>& selected, size_t longest);
// What CTest says of such a case.
std::string ctest_word_for_plain(const Completion& completion, const TestCase& test);

bool uses_fixture(const TestCase& test);

std::string ctest_file(const Build& build, const std::vector<bool>& selected,
                       const fs::path& socket);

}  // namespace archmatrix
