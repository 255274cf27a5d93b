#!/usr/bin/env bash
# Installs what is missing, builds into build/, and then runs the demo or the tests.
set -euo pipefail
cd "$(dirname "$0")"

build_packages=(g++ cmake ninja-build pkg-config libboost-dev libboost-program-options-dev
  libyaml-cpp-dev libspdlog-dev libfmt-dev libhwy-dev libtbb-dev nlohmann-json3-dev zlib1g-dev
  libcsv-dev libutf8proc-dev libxxhash-dev)
test_packages=(libgtest-dev libgmock-dev)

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

# Without apt, look for each package's program or header, and leave the installing to the user.
list_missing() {
  local -A headers=([libboost-dev]=boost/dll.hpp [libboost-program-options-dev]=boost/program_options.hpp
    [libyaml-cpp-dev]=yaml-cpp/yaml.h [libspdlog-dev]=spdlog/spdlog.h [libfmt-dev]=fmt/core.h
    [libhwy-dev]=hwy/highway.h [libtbb-dev]=oneapi/tbb.h [nlohmann-json3-dev]=nlohmann/json.hpp
    [zlib1g-dev]=zlib.h [libcsv-dev]=csv.h [libutf8proc-dev]=utf8proc.h [libxxhash-dev]=xxhash.h
    [libgtest-dev]=gtest/gtest.h [libgmock-dev]=gmock/gmock.h)
  local -A programs=([g++]=${CXX:-c++} [cmake]=cmake [ninja-build]=ninja [pkg-config]=pkg-config)
  local missing=() package
  for package in "$@"; do
    if [[ -v programs[$package] ]]; then
      command -v "${programs[$package]}" >/dev/null || missing+=("$package")
    elif ! "${CXX:-c++}" -std=c++20 -E -x c++ - <<<"#include <${headers[$package]}>" &>/dev/null; then
      missing+=("$package (${headers[$package]})")
    fi
  done
  ((${#missing[@]})) || return 0
  echo "These seem to be missing. The names are Debian's; install your system's equivalents:" >&2
  printf '  %s\n' "${missing[@]}" >&2
}

action=${1:-}
case $action in
  demo | build) preset=release packages=("${build_packages[@]}") ;;
  test) preset=test packages=("${build_packages[@]}" "${test_packages[@]}") ;;
  -h | --help) usage && exit 0 ;;
  *) usage >&2 && exit 2 ;;
esac
shift

if command -v apt-get >/dev/null; then
  install_missing "${packages[@]}"
else
  list_missing "${packages[@]}"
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
