#include "harness/targets/compilers.h"

#include "harness/support/process.h"
#include "runtime/protocol/helper.h"

namespace archmatrix {
namespace {

bool holds_wrappers(const fs::path& folder) {
  return access((folder / "cc" += protocol::kRecipeSuffix).c_str(), F_OK) == 0;
}

}  // namespace

// Inside `archmatrix exec`, or with ccache's links on the path, "gcc" is a wrapper.
std::optional<fs::path> find_compiler(const std::string& name) {
  Strings folders = words(current_environment()["PATH"], ":");
  std::erase_if(folders, [](const fs::path& folder) {
    return holds_wrappers(folder) || folder.filename() == "ccache";
  });
  return find_program(name, join(folders, ":"));
}

bool is_clang(const fs::path& compiler) {
  return mentions(fs::canonical(compiler).filename().native(), "clang");
}

std::string cxx_beside(const fs::path& cc) {
  const std::string name = cc.filename();
  const std::string cxx = mentions(name, "clang") ? replace_all(name, "clang", "clang++")
                          : mentions(name, "gcc") ? replace_all(name, "gcc", "g++")
                                                  : replace_all(name, "cc", "c++");
  return cc.parent_path() / cxx;
}

std::string cc_beside(const fs::path& cxx) {
  const std::string name = cxx.filename();
  return cxx.parent_path() /
         replace_all(replace_all(replace_all(name, "clang++", "clang"), "g++", "gcc"), "c++", "cc");
}

bool is_usual_compiler(const std::string& program, const std::string& usual) {
  const fs::path path = program;
  const std::optional<fs::path> found = find_compiler(program);
  const std::optional<fs::path> own = find_compiler(usual);
  const bool has_usual_name =
      contains({usual, usual == "gcc" ? "cc" : "c++"}, path.filename().native());
  const bool is_wrapper =
      path.parent_path().filename() == "ccache" || holds_wrappers(path.parent_path());
  return (has_usual_name && (!path.has_parent_path() || is_wrapper)) ||
         (found && own && fs::equivalent(*found, *own));
}

const ToolchainChoice& usual_toolchain() {
  static const ToolchainChoice nearest = [] {
    constexpr int kFarFuture = 1000;
    const std::optional<fs::path> gcc = find_compiler("gcc");
    const long own =
        gcc ? std::strtol(run({{*gcc, "-dumpversion"}}).output.c_str(), nullptr, 10) : kFarFuture;
    const auto rank = [&](const ToolchainChoice& one) {
      return std::tuple(!one.name.starts_with("gcc-"), std::abs(one.gcc - own), -one.gcc);
    };
    return *std::min_element(
        toolchain_choices().begin(), toolchain_choices().end(),
        [&](const auto& one, const auto& other) { return rank(one) < rank(other); });
  }();
  return nearest;
}

}  // namespace archmatrix
