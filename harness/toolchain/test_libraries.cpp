#include "harness/toolchain/test_libraries.h"

#include "harness/debian/bundles.h"
#include "harness/debian/host.h"
#include "harness/support/cache.h"
#include "harness/support/error.h"
#include "harness/support/pattern.h"

namespace archmatrix {
namespace {

fs::path googletest_sources() {
  const std::optional<fs::path> root = root_of_tool(tool_bundle("googletest"));
  if (!root) {
    throw Error("GoogleTest's sources are missing; run `archmatrix setup`");
  }
  return *root / "usr/src/googletest";
}

fs::path benchmark_sources() {
  return cached_folder("sources/benchmark", [](const fs::path& folder) {
    const Repository repository(release_named(tool_bundle("googletest").release),
                                kHostArchitecture);
    extract_archive(repository.fetch_source("benchmark"), folder, {"--strip-components=1"});
  });
}

struct Library {
  fs::path (*sources)();
  Strings options;
};

const std::map<std::string, Library> kLibraries{
    {"gtest", {googletest_sources, {"-DBUILD_GMOCK=OFF"}}},
    {"gmock", {googletest_sources, {"-DBUILD_GMOCK=ON"}}},
    {"benchmark",
     {benchmark_sources,
      {"-DBENCHMARK_ENABLE_TESTING=OFF", "-DBENCHMARK_ENABLE_WERROR=OFF",
       "-DBENCHMARK_INSTALL_DOCS=OFF", "-DCMAKE_UNITY_BUILD=OFF", "-DHAVE_POSIX_REGEX=1",
       "-DHAVE_STD_REGEX=0", "-DHAVE_GNU_POSIX_REGEX=0", "-DHAVE_STEADY_CLOCK=1"}}},
};

}  // namespace

Strings test_libraries_mentioned(const std::string& build_files) {
  const std::string text = lower_case(build_files);
  Strings names;
  // GoogleMock's build includes GoogleTest.
  if (mentions(text, "gmock")) {
    names.emplace_back("gmock");
  } else if (mentions(text, "gtest")) {
    names.emplace_back("gtest");
  }
  if (Pattern(R"((find_package|dependency) *\( *'?benchmark|-lbenchmark)").found_in(text)) {
    names.emplace_back("benchmark");
  }
  return names;
}

fs::path build_test_library(const std::string& name, const Toolchain& toolchain) {
  const Library& library = kLibraries.at(name);
  const fs::path sources = library.sources();
  const std::string identity =
      digest({toolchain.tools.compiler_identity(), file_identity(sources / "CMakeLists.txt")});
  return cached_folder(fmt::format("libraries/{}-{}", name, identity), [&](const fs::path& prefix) {
    const TemporaryFolder build;
    // -O1 builds in half the time of -O2, and little of a test's time is spent in here.
    Strings configure{"cmake",
                      "-GNinja",
                      "-S",
                      sources,
                      "-DCMAKE_BUILD_TYPE=Release",
                      "-DCMAKE_CXX_FLAGS_RELEASE=-O1 -DNDEBUG",
                      "-DCMAKE_C_FLAGS=",
                      "-DCMAKE_CXX_FLAGS=",
                      "-DCMAKE_POSITION_INDEPENDENT_CODE=ON",
                      "-DCMAKE_INSTALL_LIBDIR=lib",
                      "-DCMAKE_INSTALL_PREFIX=" + prefix.string()};
    append(configure, library.options);
    for (const Strings& step : {configure, Strings{"ninja", "install"}}) {
      Command command = toolchain.command(step, build.path());
      command.environment.erase("DESTDIR");
      run_checked(command, fmt::format("build {} for {}", name, toolchain.target.name));
    }
  });
}

}  // namespace archmatrix
