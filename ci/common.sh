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

need_build_tools() {
  need g++ cmake ninja-build git dpkg-dev file curl gpgv libarchive-tools patchelf \
    libboost-dev libcli11-dev libdw-dev libfmt-dev libpugixml-dev libseccomp-dev \
    libtomlplusplus-dev libutfcpp-dev libxxhash-dev nlohmann-json3-dev libgtest-dev libgmock-dev
}

build() {
  need_build_tools
  local preset=default
  [[ -z ${CI:-} ]] || preset=ci
  if [[ ! -e $root/build/build.ninja || $preset == ci ]]; then
    cmake -S "$root" --preset "$preset" --log-level=WARNING >&2
  fi
  cmake --build "$root/build" --parallel "$(nproc)" --target "$@" >&2
}
