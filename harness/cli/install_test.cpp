#include "harness/support/pattern.h"
#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

class Installed : public Sandbox {
 protected:
  fs::path install() const {
    // Moved after installing, so nothing can rely on a recorded path.
    fs::path prefix = scratch.path() / "moved prefix";
    shell(shell_line(
        {"cmake", "--install", program().parent_path(), "--prefix", scratch.path() / "prefix"}));
    fs::rename(scratch.path() / "prefix", prefix);
    return prefix;
  }

  void expect_labels_work() const {
    EXPECT_THAT(shell("ctest --test-dir ../build -L 32bit -L littleendian"),
                testing::ContainsRegex("100% tests passed.* out of 1\n"));
    const std::string big = shell("! ctest --test-dir ../build -L bigendian --output-on-failure");
    EXPECT_THAT(big, HasSubstr("little fails on mips"));
    EXPECT_THAT(big, HasSubstr("1 tests failed out of 1"));
  }
};
using SlowInstalled = Installed;

TEST_F(Installed, GivesAProjectItsOwnLabelsWithNothingOfTheCheckout) {
  const fs::path prefix = install();
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(prefix)) {
    EXPECT_FALSE(entry.is_symlink()) << entry;
    if (entry.path().extension() == ".cmake") {
      EXPECT_THAT(read_file(entry), Not(HasSubstr(repository().string()))) << entry;
    }
  }
  use_sample("consumer");
  shell("cmake -GNinja -B ../build -DCMAKE_PREFIX_PATH=" + shell_quote(prefix));
  expect_labels_work();
}

TEST_F(Installed, TestsTheOptionsThatTheUsersBuildHasAndNoneOfTheHostsFindings) {
  write("t.c", "int main(void) { return !(FAST && LEVEL == 2 && WORD == sizeof(long)); }\n");
  write_tests(R"(
option(FAST "" OFF)
if(FAST)
  set(LEVEL 1 CACHE STRING "")
endif()
set(WORD ${CMAKE_SIZEOF_VOID_P} CACHE STRING "")
find_library(MATH m)
add_executable(t t.c)
target_compile_definitions(t PRIVATE FAST=$<BOOL:${FAST}> LEVEL=0${LEVEL} WORD=${WORD})
target_link_libraries(t ${MATH})
add_test(t t)
find_package(archmatrix REQUIRED)
archmatrix_add_tests(TARGETS mips ARGS --diagnose 0))");
  shell("cmake -GNinja -B ../build -DFAST=ON -DCMAKE_PREFIX_PATH=" + shell_quote(install()));
  const std::string ctest = "ctest --test-dir ../build -L mips --output-on-failure || true";
  EXPECT_THAT(shell(ctest), HasSubstr("t fails on mips"));
  // As ccmake would change it.
  shell("sed -i s/^LEVEL:STRING=1/LEVEL:STRING=2/ ../build/CMakeCache.txt && cmake ../build");
  EXPECT_THAT(shell(ctest), testing::ContainsRegex("100% tests passed.* out of 1\n"));
}

TEST_F(Installed, AChosenProgramHoldsAndAToolchainFileStartsNoRunWithinARun) {
  write("toolchain.cmake", "set(NAME tool)\n");
  write_tests(R"(
find_program(TOOL true)
add_test(NAME ${NAME} COMMAND ${TOOL})
find_package(archmatrix REQUIRED)
archmatrix_add_tests(TARGETS host ARGS --diagnose 0 $<$<BOOL:$ENV{INNER}>:--stop-here>))");
  shell(
      "cmake -GNinja -B ../build --toolchain toolchain.cmake -DTOOL=/usr/bin/false "
      "-DCMAKE_PREFIX_PATH=" +
      shell_quote(install()));
  const std::string output = shell("INNER=1 ctest --test-dir ../build -L host -V || true");
  EXPECT_THAT(output, HasSubstr("tool fails on host"));
  EXPECT_THAT(output, Not(HasSubstr("archmatrix.host fails")));
}

// Each file on the page is a code block after a paragraph that opens with the file's name.
TEST_F(Installed, RunsTheOwnAllocatorPageAsWritten) {
  const std::string page = read_file(repository() / "docs/own-allocator.md");
  const auto block_after = [&page](const std::string& opening) {
    const auto found = Pattern(opening + "\n(([^`\n][^\n]*\n)+)```").match(page);
    return found ? (*found)[1] : "";
  };
  for (const std::string file : {"pool.h", "pool_test.cpp", "CMakeLists.txt"}) {
    write(file, block_after("^`" + file + "` .*\n\n```[a-z]+"));
  }
  environment["PATH"] = (install() / "bin").string() + ":" + environment["PATH"];
  const std::string output = shell(trim(block_after("^```sh")) + " --diagnose 0 || echo exit $?");
  EXPECT_THAT(output, HasSubstr("exit 1"));
  EXPECT_THAT(output, HasSubstr("9 pass, 1 fail"));
  const Strings promised = lines(block_after("^```text"));
  ASSERT_FALSE(promised.empty());
  for (const std::string& line : promised) {
    EXPECT_THAT(output, HasSubstr(line));
  }
}

TEST_F(SlowInstalled, RunsTheSuites) {
  EXPECT_THAT(shell(shell_line({install() / "bin/archmatrix", "run", "--suites", "-t", "mips", "-L",
                                "byteorder"})),
              HasSubstr("byteorder"));
}

TEST_F(SlowInstalled, ThePackageRunsUnpackedAndNeedsNoBinfmt) {
  shell(shell_line(
      {"cpack", "--config", program().parent_path() / "CPackConfig.cmake", "-B", "../deb"}));
  const std::string needs = shell("dpkg-deb --field ../deb/*.deb Depends Recommends");
  EXPECT_THAT(needs, HasSubstr("libfmt"));
  EXPECT_THAT(needs, HasSubstr("ninja-build"));
  EXPECT_THAT(needs, Not(HasSubstr("qemu")));
  use_sample("makefile");
  EXPECT_THAT(shell("dpkg-deb -x ../deb/*.deb ../root && ../root/usr/bin/archmatrix run -t armv7"),
              HasSubstr("1 pass"));
}

TEST_F(SlowInstalled, IsConsumedFromAGitUrl) {
  const fs::path origin = scratch.path() / "origin";
  fs::create_directory(origin);
  shell("cd " + shell_quote(repository()) +
        " && git ls-files -z --cached --others --exclude-standard | " +
        "tar --null --ignore-failed-read -T - -c | tar -x -C " + origin.string() + " && cd " +
        origin.string() + " && git init -q && git add -A && git commit -qm all");
  use_sample("consumer");
  shell("cmake -GNinja -B ../build -DARCHMATRIX_URL=file://" + origin.string() +
        " && ninja -C ../build");
  expect_labels_work();
}

}  // namespace
}  // namespace archmatrix
