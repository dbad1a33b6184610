# shellcheck shell=bash
# Shared by the scripts in this folder.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034
archmatrix=$root/build/archmatrix

# Installs those of the Debian packages that are missing, and never removes one.
need() {
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "To install with apt-get: ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  # One unreachable source fails the update, though the others may hold all that we need.
  "${as_root[@]}" apt-get -qq update >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq --yes --no-remove \
    --no-install-recommends -o DPkg::Lock::Timeout=600 install "${missing[@]}" >/dev/null
}

# Builds with conda-forge's compiler and libraries, for glibc 2.28 and later. They go to build/conda.
use_conda() {
  local prefix=$root/build/conda manager
  manager=$(command -v micromamba mamba conda | head -n1) || true
  if [[ ! -e $prefix/complete ]]; then
    [[ $manager ]] || { echo "Building here needs micromamba, mamba or conda." >&2; exit 2; }
    rm -rf "$prefix"
    "$manager" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
      gxx_linux-64=14 sysroot_linux-64=2.28 cmake ninja libboost-headers cli11 'fmt<11' nlohmann_json \
      pugixml tomlplusplus utfcpp xxhash libseccomp elfutils gtest gmock curl libarchive gnupg patchelf >&2
    touch "$prefix/complete"
  fi
  cmake=$prefix/bin/cmake
  cmake_options=(-DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_MAKE_PROGRAM="$prefix/bin/ninja"
    -DCMAKE_C_COMPILER="$prefix/bin/x86_64-conda-linux-gnu-gcc"
    -DCMAKE_CXX_COMPILER="$prefix/bin/x86_64-conda-linux-gnu-g++"
    -DCMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES="$prefix/include" -DARCHMATRIX_TOOLS="$prefix/bin")
}

cmake=cmake
cmake_options=()

need_build_tools() {
  if ! grep -qE '^VERSION_CODENAME=(bookworm|trixie)' /etc/os-release; then
    use_conda
    return
  fi
  need g++ cmake ninja-build git dpkg-dev file curl gpgv libarchive-tools patchelf \
    libboost-dev libcli11-dev libdw-dev libfmt-dev libpugixml-dev libseccomp-dev \
    libtomlplusplus-dev libutfcpp-dev libxxhash-dev nlohmann-json3-dev libgtest-dev libgmock-dev
}

build() {
  need_build_tools
  local preset=default
  [[ -z ${CI:-} ]] || preset=ci
  if [[ ! -e $root/build/build.ninja || $preset == ci ]]; then
    "$cmake" -S "$root" --preset "$preset" --log-level=WARNING "${cmake_options[@]}" >&2
  fi
  "$cmake" --build "$root/build" --parallel "$(nproc)" --target "$@" >&2
}
