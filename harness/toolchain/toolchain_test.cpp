#include "harness/targets/target_table.h"
#include "harness/testing/sandbox.h"
#include "harness/toolchain/tools.h"

namespace archmatrix {
namespace {

using Targets = Sandbox;
using Packages = Sandbox;

TEST_F(Targets, OneThatIsNotWhatItClaimsPassesNothing) {
  write("archmatrix.toml", "[target.liar]\nbase = \"armv7\"\nbyte_order = \"big\"");
  const Invocation result = run({planted("byte-order"), "-t", "liar"});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.cell("byte-order", "liar").reason,
              HasSubstr("byte_order is declared big but measures little"));
  const Invocation doctor = archmatrix({"doctor", "liar"});
  EXPECT_EQ(doctor.exit_code, 2);
  EXPECT_THAT(doctor.output, HasSubstr("FAULT"));
}

TEST_F(Targets, DoctorSaysWhatEachCatches) {
  const Invocation doctor = archmatrix({"doctor", "mips,host-uchar"});
  EXPECT_EQ(doctor.exit_code, 0) << doctor.output;
  EXPECT_THAT(doctor.output,
              HasSubstr("catches   byte-order, word-size, alignment, atomic-width, os-constants"));
  EXPECT_THAT(doctor.output, HasSubstr("catches   char-sign, privilege\n"));
  EXPECT_THAT(doctor.output, HasSubstr("EOWNERDEAD"));
}

TEST_F(Targets, UsersAddTheirOwnWithClangAndAnotherPageSize) {
  write("archmatrix.toml", R"(
[target.clang-arm]
base = "armv7"
cc = "clang"
page_size = 16384
flags = ["-DOWN_FLAG"]
)");
  write("clang.cpp",
        "#include <string>\n#if !defined(__clang__) || !defined(__arm__) || "
        "!defined(OWN_FLAG) || __has_include(<pugixml.hpp>)\n#error\n#endif\n"
        "int main() { return std::stoi(\"0\"); }\n");
  const Invocation result = run({"clang.cpp", planted("page-size"), "-t", "clang-arm"});
  EXPECT_EQ(result.column("clang-arm"), (Cells{{"clang", "pass"}, {"page-size", "fail"}}))
      << result.output;
}

TEST_F(Targets, ACrashOfTheEmulatorIsAnErrorEvenWhereFailureIsExpected) {
  write("faulty-qemu", R"(#!/bin/sh
case "$*" in *victim*) echo 'qemu-mips: tcg.c:1: tcg_gen: Assertion `ok'"'"' failed.' >&2; exit 1;; esac
exec )" + shell_quote(find_tools(TargetTable::bundled().named("mips")).emulator) +
                           " \"$@\"\n");
  shell("chmod +x faulty-qemu");
  write("archmatrix.toml", "[target.mips]\nemulator = \"./faulty-qemu\"");
  write("victim.c", "int main(void) { return 1; }\n");
  write("CMakeLists.txt",
        "project(p C)\nenable_testing()\nadd_executable(victim victim.c)\n"
        "add_test(t victim)\nset_tests_properties(t PROPERTIES WILL_FAIL ON)\n");
  const Invocation result = run({"-t", "mips"});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.cell("t", "mips").reason, HasSubstr("the emulator itself crashed"));
}

TEST_F(Targets, TestsHaveAnOrdinaryUsersPrivilegesUnlessAskedOtherwise) {
  EXPECT_EQ(run({planted("privilege"), "-t", "host,mips"}).red_targets("privilege").size(), 2);
  if (geteuid() != 0) {
    GTEST_SKIP() << "only root has privileges to keep";
  }
  write("archmatrix.toml", "privileged = true");
  EXPECT_THAT(run({planted("privilege"), "-t", "host,mips"}).red_targets("privilege"), IsEmpty());
}

TEST_F(Targets, WorkForAUserWhoIsNotRoot) {
  if (geteuid() != 0) {
    GTEST_SKIP() << "every other test shows this";
  }
  shell(shell_line({"cmake", "--install", program().parent_path(), "--prefix", "../prefix"}));
  shell("cp " + shell_quote(planted("page-size")) + " . && chmod 755 .. && mkdir -m 777 ../home");
  environment["HOME"] = scratch.path() / "home";
  environment.erase("ARCHMATRIX_CACHE");
  EXPECT_THAT(shell("setpriv --reuid=65534 --regid=65534 --clear-groups "
                    "../prefix/bin/archmatrix run page-size.c -t ppc64 -- -DFIXED"),
              HasSubstr("1 pass"));
}

TEST_F(Packages, ReachCMakePkgConfigAndTheLinker) {
  use_sample("zlib-user");
  const Invocation result = run({"-t", "s390x,armv7,mips"});
  EXPECT_EQ(result.exit_code, 0) << result.output;
  const Cells passing{{"with_ZLIB", "pass"}, {"with_PkgConfig", "pass"}, {"with_z", "pass"}};
  EXPECT_EQ(result.column("s390x"), passing);
  EXPECT_EQ(result.column("armv7"), passing);
  EXPECT_EQ(result.status("with_z", "mips"), "skip");
  EXPECT_THAT(result.cell("with_z", "mips").reason, HasSubstr("no packages for mips"));
  EXPECT_THAT(archmatrix({"targets", "--plain"}).output, HasSubstr("s390x"));

  const Invocation without = run({"-t", "armv7,mips"});
  EXPECT_EQ(without.exit_code, 2);
  EXPECT_THAT(without.output, HasSubstr("no big-endian target ran"));
}

TEST_F(Packages, APrefixStandsInForThem) {
  write("own/include/own.h", "int own(void);\n");
  write("own.c", "int own(void) { return 0; }\n");
  write("user.c", "#include <own.h>\nint main(void) { return own(); }\n");
  shell("mkdir own/lib && archmatrix exec mips -- cc -shared -fPIC own.c -o own/lib/libown.so");
  write("archmatrix.toml", "packages = [\"libown-dev\"]\n[target.mips]\nprefix = \"own\"");
  const Invocation result = run({"user.c", "-t", "mips", "--", "-lown"});
  EXPECT_EQ(result.exit_code, 0) << result.output;
}

TEST_F(Packages, AnOptionalOneIsLeftOutWithTheReason) {
  write("archmatrix.toml", "optional_packages = ['zlib1g-dev [armv7, bigendian]']");
  const auto report_on = [&](const std::string& target) {
    return shell("archmatrix exec " + target + " -- sh -c " +
                 shell_quote("printenv ARCHMATRIX_MISSING_ZLIB1G_DEV; "
                             "! echo '#include <zlib.h>' | cc -E - >/dev/null 2>&1 || echo found"));
  };
  EXPECT_EQ(report_on("armv7"), "found\n");
  EXPECT_EQ(report_on("mips"),
            "Debian builds no packages for this target, so there is no zlib1g-dev\n");
  EXPECT_THAT(report_on("ia64-like"), testing::ContainsRegex("only on .*armv7.*s390x[^\n]*\n$"));
}

using SlowPackages = Packages;

TEST_F(SlowPackages, AnOptionalOneIsTriedAgainOnceTheNetworkIsBack) {
  environment["ARCHMATRIX_CACHE"] = scratch.path() / "cache";
  write("archmatrix.toml", "optional_packages = ['libjemalloc2']");
  const std::string ask = "archmatrix exec host -- sh -c 'echo $ARCHMATRIX_MISSING_LIBJEMALLOC2'";
  EXPECT_THAT(shell("ARCHMATRIX_MIRROR=/absent " + ask),
              HasSubstr("libjemalloc2 could not be fetched"));
  EXPECT_EQ(shell(ask), "\n");
}

class SlowMpi : public Sandbox {
 protected:
  void expect_sample_runs_with(const std::string& package) const {
    use_sample("mpi");
    edit("archmatrix.toml", "libmpich-dev", package);
    const Invocation result = run({"-t", "host,s390x,ppc64le,aarch64,ppc64", "--diagnose", "0"});
    for (const std::string target : {"host", "s390x", "ppc64le", "aarch64"}) {
      const Cells expected{{"launched", "pass"},
                           {"alone", "pass"},
                           {"by_hand", "pass"},
                           {"first_byte", target == "s390x" ? "fail" : "pass"}};
      EXPECT_EQ(result.column(target), expected) << target << result.output;
    }
    EXPECT_EQ(result.status("launched", "ppc64"), "skip");
  }
};

TEST_F(SlowMpi, OneStacksLauncherWithTheOthersProgramIsAnError) {
  write("rank.c", "#include <mpi.h>\nint main(void) { MPI_Init(0, 0); return MPI_Finalize(); }\n");
  write("archmatrix.toml", "packages = ['libmpich-dev', 'libopenmpi-dev']");
  write_tests(R"(foreach(library mpich openmpi)
  add_custom_target(${library}-rank ALL mpicc.${library} ${CMAKE_SOURCE_DIR}/rank.c -o ${library} VERBATIM)
  foreach(launcher mpich openmpi)
    add_test(${launcher}.${library} mpiexec.${launcher} -n 2 ./${library})
  endforeach()
endforeach())");
  const Invocation result = run({"-t", "s390x"});
  EXPECT_EQ(result.column("s390x"), (Cells{{"mpich.mpich", "pass"},
                                           {"mpich.openmpi", "error"},
                                           {"openmpi.mpich", "error"},
                                           {"openmpi.openmpi", "pass"}}))
      << result.output;
}

TEST_F(SlowMpi, AProjectRunsUnchangedWithMpich) {
  expect_sample_runs_with("libmpich-dev");
}

TEST_F(SlowMpi, AProjectRunsUnchangedWithOpenMpi) {
  expect_sample_runs_with("libopenmpi-dev");
}

TEST_F(Packages, AnUnknownNameIsAnError) {
  use_sample("zlib-user");
  write("archmatrix.toml", "packages = [\"zlib1g-deb\"]");
  const Invocation result = run({"-t", "armv7"});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.output, HasSubstr("no package named 'zlib1g-deb'"));
}

}  // namespace
}  // namespace archmatrix
