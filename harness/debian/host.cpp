#include "harness/debian/host.h"

#include "harness/support/error.h"
#include "harness/support/pattern.h"
#include "harness/support/places.h"
#include "harness/support/process.h"

namespace archmatrix {
namespace {

constexpr const char* kMirrorVariable = "ARCHMATRIX_MIRROR";

std::string& mirror_setting() {
  static std::string mirror;
  return mirror;
}

}  // namespace

const std::string& host_release() {
  static const std::string name = [] {
    const std::string facts = read_file_or_empty("/etc/os-release");
    const auto codename = Pattern("^VERSION_CODENAME=\"?([a-z]+)").match(facts);
    return codename && Pattern("^ID=\"?debian").found_in(facts) ? (*codename)[1] : "";
  }();
  return name;
}

bool host_has_packages(const Strings& packages) {
  return std::all_of(packages.begin(), packages.end(), [](const std::string& package) {
    const std::string stem = "/var/lib/dpkg/info/" + package;
    // A package that was removed, but not purged, keeps its .list file.
    return fs::exists(stem + ".md5sums") ||
           fs::exists(fmt::format("{}:{}.md5sums", stem, kHostArchitecture));
  });
}

fs::path fetching_tool(const std::string& name) {
  const std::optional<fs::path> program =
      find_program(name, (home_folder() / "tools/bin:").string() + current_environment()["PATH"]);
  if (!program) {
    throw Error("fetching from Debian needs {}; install it, or use archmatrix's release archive",
                name);
  }
  return *program;
}

void set_mirror(const std::string& mirror) {
  mirror_setting() = mirror;
}

std::string debian_mirror() {
  std::string mirror = trim(current_environment()[kMirrorVariable]);
  if (mirror.empty()) {
    mirror = mirror_setting();
  }
  if (mirror.empty()) {
    // apt takes a second to answer.
    static const ProcessResult own =
        run({.arguments = {"sh", home_folder() / "toolchains/own-mirror"}, .with_errors = false});
    mirror = trim(own.output);
  }
  if (mirror.empty()) {
    mirror = trim(read_file_or_empty(home_folder() / "mirror"));
  }
  if (mirror.empty()) {
    throw Error("no Debian mirror is known; set {} to the address of one", kMirrorVariable);
  }
  mirror.resize(std::max<size_t>(mirror.find_last_not_of('/') + 1, 1));
  return mirror;
}

}  // namespace archmatrix
