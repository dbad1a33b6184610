// The provider, with a small mirror that is signed by a key of the test's own.
#include <fmt/core.h>

#include "harness/debian/mirror.h"
#include "harness/debian/package_index.h"
#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

TEST(PackageIndex, FollowsAlternativesAndVirtualPackages) {
  const PackageIndex index(R"(Package: top
Pre-Depends: early (>= 1:2)
Depends: absent | first:any, awk,
 second | early, installer

Package: early
Depends: top

Package: first

Package: second

Package: mawk
Provides: other (= 1), awk

Package: installer
Depends: second
)");
  EXPECT_THAT(index.with_dependencies({"top"}, {"installer"}),
              ElementsAre("top", "early", "first", "mawk"));
  EXPECT_ANY_THROW(index.with_dependencies({"absent"}));
}

class Provider : public Sandbox {
 protected:
  Provider() {
    // A program with a library of its own, which the host lacks.
    write("library.c", "int answer(void) { return 42; }\n");
    write("tool.c", "int answer(void);\nint main(void) { return answer(); }\n");
    write("make-mirror", R"sh(
export GNUPGHOME=$(mktemp -d "$1/keys.XXX")
trap 'gpgconf --kill gpg-agent' EXIT
gpg --batch --quiet --passphrase '' --quick-generate-key test@example.invalid ed25519
lib=tool/usr/lib/x86_64-linux-gnu keys=debian-archive-keyring
mkdir -p $lib tool/usr/bin tool/lib64 $keys/usr/share/keyrings mirror/pool mirror/dists/old/main/binary-amd64
gpg --export >$keys/usr/share/keyrings/$keys.gpg
cc -shared -fPIC library.c -o $lib/libanswer.so
cc tool.c -L$lib -lanswer -o tool/usr/bin/answer
cp "$(cc -print-file-name=libc.so.6)" $lib
cp /lib64/ld-linux-x86-64.so.2 $lib
ln -sf /usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2 tool/lib64
for name in tool $keys; do
  tar -cf data.tar -C $name . && ar rc mirror/pool/$name.deb data.tar
  printf 'Package: %s\nFilename: pool/%s.deb\nSize: %s\nSHA256: %s\n\n' $name $name \
    $(stat -c%s mirror/pool/$name.deb) $(sha256sum <mirror/pool/$name.deb | cut -c1-64)
done | xz >mirror/dists/old/main/binary-amd64/Packages.xz
cd mirror/dists/old
index=main/binary-amd64/Packages.xz
printf 'Codename: old\nSHA256:\n %s %s %s\n' $(sha256sum <$index | cut -c1-64) $(stat -c%s $index) $index |
  gpg --clearsign >InRelease
gpg --with-colons --fingerprint | sed -n 's/^fpr:*//p' | tr -d :)sh");
    const std::string key = make_mirror();
    shell(fmt::format(
        "mkdir home && cp -rs {0}/* home && rm -r home/toolchains && cp -rL {0}/toolchains home",
        shell_quote(program().parent_path() / "lib/archmatrix")));
    write("home/toolchains/debian.toml", fmt::format(R"([release.old]
keys = ["{}"]
[toolchain.gcc-1]
release = "old"
[tool.answer]
release = "old"
packages = ["tool"]
programs = ["answer"]
[tool.boost]
release = "old"
packages = []
)",
                                                     key));
    environment["ARCHMATRIX_HOME"] = project / "home";
    environment["ARCHMATRIX_CACHE"] = scratch.path() / "cache";
    environment["ARCHMATRIX_MIRROR"] = project / "mirror";
    environment["XDG_DATA_HOME"] = project / "data";
  }

  std::string make_mirror() const {
    return trim(shell("sh -e make-mirror " + scratch.path().string() + " 2>log"));
  }
  int answer() const { return archmatrix({"exec", "host", "--", "answer"}).exit_code; }

  void expect_nothing_made(const std::string& cause) const {
    expect_refusal({"setup", "host"}, cause);
    EXPECT_EQ(shell("find . ../cache -name '*.part' -o -name '*.draft' -o -name programs"), "");
  }
};

TEST_F(Provider, AProgramRunsFromTheDataFolderAndAMovedFolderIsMadeAgain) {
  shell("archmatrix setup host & archmatrix setup host && wait $!");
  EXPECT_EQ(answer(), 42);
  EXPECT_THAT(archmatrix({"setup", "host"}).output, HasSubstr("Everything"));
  shell("mv data moved");
  environment["XDG_DATA_HOME"] = project / "moved";
  EXPECT_NE(answer(), 42);
  shell("archmatrix setup host");
  EXPECT_EQ(answer(), 42);
}

TEST_F(Provider, ADamagedPackageIsRefusedAndTheNextTryWorks) {
  shell("cp mirror/pool/tool.deb whole && truncate -s 1000 mirror/pool/tool.deb");
  expect_nothing_made("tool.deb is cut short: it has 1000 of");
  shell(
      "cp whole mirror/pool/tool.deb && printf x | dd of=mirror/pool/tool.deb bs=1 seek=900 "
      "conv=notrunc");
  expect_nothing_made("tool.deb does not have the hash");
  shell("cp whole mirror/pool/tool.deb && archmatrix setup host");
  EXPECT_EQ(answer(), 42);
}

TEST_F(Provider, AnIndexNeedsTheRightSignatureOnAllOfIt) {
  const std::string file = "mirror/dists/old/InRelease";
  const std::string good = read_file(project / file);
  edit(file, "Codename: old", "Codename: old\nLabel: forged");
  expect_nothing_made("does not bear Debian's signature");

  // A whole mirror of someone else's, with a keyring to match.
  make_mirror();
  expect_nothing_made("does not bear Debian's signature");

  // Its hashes, ahead of the rightly signed text.
  const std::string forged = read_file(project / file);
  const size_t start = forged.find("SHA256:\n");
  write(file, forged.substr(start, forged.find("-----BEGIN PGP SIGNATURE") - start) + "\n" + good);
  expect_nothing_made("does not bear Debian's signature");
}

TEST_F(Provider, AMirrorThatDoesNotAnswerIsNamed) {
  environment["ARCHMATRIX_MIRROR"] = "file:///absent/debian";
  expect_nothing_made("cannot download file:///absent/debian/dists/old/InRelease");
}

TEST(DebianMirror, ItsPasswordIsNeverShown) {
  EXPECT_EQ(DebianMirror("https://user:p@ss@mirror.invalid/debian", {}).address(),
            "https://mirror.invalid/debian");
}

TEST_F(Provider, AFullDiskLeavesNothingHalfMade) {
  if (!archmatrix::run({{"unshare", "-Urm", "mount", "-t", "tmpfs", "none", scratch.path()}})
           .succeeded()) {
    GTEST_SKIP() << "a small disk needs user namespaces";
  }
  write("script", R"(mkdir data && mount -t tmpfs -o size=500K none data
archmatrix setup host || echo "status $?"
find data -type f ! -name '*.lock')");
  const std::string output = shell("unshare -Urm sh -e script");
  EXPECT_THAT(output, HasSubstr("the disk is full"));
  EXPECT_TRUE(output.ends_with("status 2\n")) << output;
}

using SlowProvider = Sandbox;

TEST_F(SlowProvider, AFilledFolderServesAMachineWithNoNetwork) {
  environment["ARCHMATRIX_CACHE"] = scratch.path() / "cache";
  environment["XDG_DATA_HOME"] = scratch.path() / "my data";
  write("archmatrix.toml", "packages = ['zlib1g-dev']\nbuild = 'cc z.c -lz'\ntest = './a.out'\n");
  write("z.c", "#include <zlib.h>\nint main(void) { return !zlibVersion(); }\n");
  shell("archmatrix setup s390x@gcc-14 --download-to ../mirror");
  environment["ARCHMATRIX_MIRROR"] = scratch.path() / "mirror";
  EXPECT_EQ(run({"--setup", "-t", "s390x@gcc-14"}).status("test", "s390x@gcc-14"), "pass");
}

}  // namespace
}  // namespace archmatrix
