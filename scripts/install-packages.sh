#!/usr/bin/env bash
# Installs the Debian packages that are missing: those for the build, and with --tests those for
# the tests and the linters too. Then fetches the sources of the Rust parser.
set -euo pipefail

packages=(
  clang-22 cmake git libclang-22-dev libclang-cpp22-dev libcli11-dev libtomlplusplus-dev
  llvm-22-dev ninja-build nlohmann-json3-dev
)
command -v npm > /dev/null || packages+=(npm)
if [[ ${1-} == --tests ]]; then
  packages+=(clang-format-22 clang-tidy-22 libgmock-dev libgtest-dev python3-jsonschema shellcheck)
  command -v chromium > /dev/null || packages+=(chromium)
  command -v tsc > /dev/null || packages+=(node-typescript)
fi

if ! command -v apt-get > /dev/null; then
  echo "This script needs apt-get. Install your system's equivalents of: ${packages[*]}" >&2
  exit 2
fi

missing=()
for package in "${packages[@]}"; do
  status=$(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2> /dev/null || true)
  [[ $status == installed ]] || missing+=("$package")
done
if ((${#missing[@]})); then
  as_root=(env DEBIAN_FRONTEND=noninteractive)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  echo "Installing ${missing[*]}" >&2
  # One unreachable source need not stop an installation from the others.
  "${as_root[@]}" apt-get update -qq >&2 || true
  "${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2
fi

root=$(cd "$(dirname "$0")/.." && pwd)
cmake -D "VRAMSCOPE_PACKAGES=$root/build/packages" -P "$root/cmake/TreeSitter.cmake"
