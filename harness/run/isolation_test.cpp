#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

using Isolation = Sandbox;

TEST_F(Isolation, TargetsRunAtTheSameTime) {
  // Each target waits for the other, under a test name of its own.
  write_tests(R"(add_test(NAME $ENV{ARCHMATRIX_TARGET} COMMAND sh -c
      "touch ${S}/$ARCHMATRIX_TARGET; until test -e ${S}/host -a -e ${S}/host-16k; do sleep 0.05; done"))");
  EXPECT_EQ(run({"-t", "host,host-16k", "-j2", "--timeout", "120"}).exit_code, 0);
}

TEST_F(Isolation, OneTestAndOneResourceAreNeverInUseTwice) {
  write("hold", "mkdir \"$1\" && sleep 0.3 && rmdir \"$1\"\n");
  write_tests(R"(
add_test(NAME same COMMAND sh ${CMAKE_SOURCE_DIR}/hold ${S}/same)
add_test(NAME first COMMAND sh ${CMAKE_SOURCE_DIR}/hold ${S}/shared)
add_test(NAME second COMMAND sh ${CMAKE_SOURCE_DIR}/hold ${S}/shared)
add_test(NAME serial COMMAND sh ${CMAKE_SOURCE_DIR}/hold ${S}/shared)
set_tests_properties(first second PROPERTIES RESOURCE_LOCK shared)
set_tests_properties(serial PROPERTIES RUN_SERIAL ON)
add_test(NAME temporary COMMAND sh -c "mkdir $TMPDIR/fixed")
)");
  const Invocation result = run({"-t", "host,host-16k,host-64k", "-j4"});
  EXPECT_EQ(result.exit_code, 0) << result.output;
}

TEST_F(Isolation, ASegmentThatOneTargetLeavesDoesNotFailAnother) {
  const std::string name = scratch.path().filename();
  write("leak.c",
        "#include <fcntl.h>\n#include <sys/mman.h>\n"
        "int main(void) { return shm_open(\"/" +
            name + "\", O_CREAT | O_EXCL, 0600) < 0; }\n");
  write_tests("add_executable(leak leak.c)\nadd_test(leak leak)\nadd_test(linger sleep 1)\n");
  const Invocation result = run({"-t", "host,host-uchar", "-j2"});
  EXPECT_EQ(result.exit_code, 0) << result.output;
  EXPECT_FALSE(fs::exists("/dev/shm/" + name));
}

// Or else a second run could turn a flaky GoogleTest case green.
TEST_F(Isolation, TheFileThatMarksRunningTestsIsNoClash) {
  write("t.c", R"(#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(void) { return fopen(getenv("TEST_PREMATURE_EXIT_FILE"), "w") != NULL && !sleep(1); })");
  write_tests("add_executable(t t.c)\nadd_test(a t)\nadd_test(b t)\n");
  const Invocation result = run({"-t", "host,host-uchar", "-j2", "--diagnose", "0"});
  EXPECT_EQ(result.cell("b", "host").reason, "exit status 1");
  EXPECT_THAT(result.output, Not(HasSubstr("running again")));
}

TEST_F(Isolation, ADaemonServesLaterTestsAndEndsWithTheRun) {
  write_tests(R"(
add_test(NAME start COMMAND sh -c "setsid sh -c 'while :; do echo up; sleep 0.01; done' & echo $! > ${S}/pid")
add_test(NAME use COMMAND sh -c "sleep 0.2; kill -0 `cat ${S}/pid`")
)");
  EXPECT_EQ(run({"-t", "host"}).exit_code, 0);
  EXPECT_FALSE(fs::exists("/proc/" + trim(read_file(scratch.path() / "pid"))));
}

TEST_F(Isolation, ATestReadsNothingFromARealNullDevice) {
  write_tests("add_test(NAME reads COMMAND sh -c \"test -c /dev/stdin && ! read line\")\n");
  EXPECT_EQ(run({"-t", "host"}).exit_code, 0);
  EXPECT_TRUE(fs::is_character_file("/dev/null"));
}

TEST_F(Isolation, ATestThatPassesOnlySometimesIsFlaky) {
  write_tests(
      "add_test(NAME toggles COMMAND sh -c \"rmdir on || ! mkdir on\")\nadd_test(steady true)\n");
  const Invocation result = run({"-t", "host", "--repeat", "3"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(result.column("host"), (Cells{{"toggles", "flaky"}, {"steady", "pass"}}));
}

}  // namespace
}  // namespace archmatrix
