#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

class TargetNames : public Sandbox {};

TEST_F(TargetNames, UsualSpellingsNameTheRightTarget) {
  const auto chosen = [&](const std::string& word) {
    return words(archmatrix({"targets", "--plain", "-t", word}).output).at(0);
  };
  EXPECT_EQ(chosen("ARM64"), "aarch64");
  EXPECT_EQ(chosen("ppc64el"), "ppc64le");
  EXPECT_EQ(chosen("armhf"), "armv7");
  write("archmatrix.toml", "[target.arm64]\nbase = 'aarch64-16k'\n");
  EXPECT_EQ(chosen("arm64"), "arm64");
}

}  // namespace
}  // namespace archmatrix
