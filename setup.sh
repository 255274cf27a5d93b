#!/usr/bin/env bash
# Installs what is missing, builds into build/, and then runs the demo or the tests.
set -euo pipefail
cd "$(dirname "$0")"

build_packages=(make ninja-build libboost-dev libboost-graph-dev libboost-program-options-dev
  libyaml-cpp-dev libspdlog-dev libfmt-dev libhwy-dev libtbb-dev nlohmann-json3-dev zlib1g-dev
  libcsv-dev libeigen3-dev libutf8proc-dev libxxhash-dev libopenmpi-dev openmpi-bin
  libsndfile1-dev libsoxr-dev libkissfft-dev)
test_packages=(libgtest-dev libgmock-dev libbenchmark-dev python3-dev python3-venv chromium fonts-liberation)

usage() {
  cat <<'TEXT'
Usage: ./setup.sh demo|test|build [CMAKE OPTIONS...]

  demo    set up, then segment the genome of phage lambda
  test    set up, then run every test
  build   set up only; the program is build/bin/baum
TEXT
}

is_installed() {
  # Any version of Boost will do, and Debian's versioned packages conflict with each other.
  dpkg-query --show --showformat '${db:Status-Status}\n' "${1/libboost-/libboost*-}" 2>/dev/null |
    grep -qx installed
}

install_missing() {
  local missing=() package sudo=()
  for package in "$@"; do
    case $package in
      libboost-dev) is_installed "libboost[0-9].[0-9][0-9]-dev" ;;
      *) is_installed "$package" ;;
    esac || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing: ${missing[*]}"
  ((EUID == 0)) || sudo=(sudo)
  if ! "${sudo[@]}" apt-get update -qq ||
    ! "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null; then
    echo "Could not install them. As root, run: apt-get install ${missing[*]}" >&2
    exit 1
  fi
}

action=${1:-}
case $action in
  demo | build) preset=release packages=("${build_packages[@]}") ;;
  test) preset=test packages=("${build_packages[@]}" "${test_packages[@]}") ;;
  -h | --help) usage && exit 0 ;;
  *) usage >&2 && exit 2 ;;
esac
shift

# Debian 12's own are too old. CMake checks the versions.
if ! command -v cmake >/dev/null || ! command -v "${CXX:-c++}" >/dev/null; then
  echo "Install GCC 16 and CMake 4.4, or later ones." >&2
  exit 1
fi
if command -v apt-get >/dev/null; then
  install_missing "${packages[@]}"
elif ! command -v ninja >/dev/null; then
  echo "Install Ninja; CMake then lists any library that is missing." >&2
  exit 1
fi

if [[ $action == test ]]; then
  # The Python package is tested too, beside hmmlearn, in an environment of its own.
  [[ -x build/venv/bin/pip ]] || python3 -m venv build/venv
  build/venv/bin/pip install --quiet --disable-pip-version-check --requirement tests/python/requirements.txt
  set -- -DBAUM_BUILD_PYTHON=ON -DPython_EXECUTABLE="$PWD/build/venv/bin/python" "$@"
fi
cmake --preset "$preset" --log-level=WARNING "$@" >/dev/null
if [[ $action == test ]]; then
  cmake --build --preset test --parallel "$(nproc)"
  ctest --preset test --parallel "$(nproc)"
else
  cmake --build --preset release --parallel "$(nproc)" --target baum_plugins
  echo "Built build/bin/baum"
  if [[ $action == demo ]]; then
    printf '\n$ build/bin/baum run configs/lambda-phage.yaml\n'
    build/bin/baum run configs/lambda-phage.yaml
  fi
fi
