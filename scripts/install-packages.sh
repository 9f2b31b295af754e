#!/usr/bin/env bash
# Installs what the build lacks, and with --tests what the tests and the linters lack too: Debian's
# packages where that is possible, and else conda-forge's, into build/env. Then fetches the sources
# of the Rust parser, and for the tests PyTorch's headers.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

debian=(
  clang-22 cmake git libclang-22-dev libclang-cpp22-dev libcli11-dev libtomlplusplus-dev libz3-dev
  llvm-22-dev ninja-build nlohmann-json3-dev
)
command -v npm > /dev/null || debian+=(npm)
conda=(
  clangxx=22.1 clangdev=22.1 llvmdev=22.1 sysroot_linux-64=2.28 cli11 cmake git ninja nlohmann_json
  nodejs tomlplusplus libz3 zlib
)
if [[ ${1-} == --tests ]]; then
  debian+=(clang-format-22 clang-tidy-22 libgmock-dev libgtest-dev python3-jsonschema shellcheck)
  command -v chromium > /dev/null || debian+=(chromium)
  command -v node > /dev/null || debian+=(nodejs)
  command -v tsc > /dev/null || debian+=(node-typescript)
  command -v curl > /dev/null || debian+=(curl)
  conda+=(clang-tools=22.1 curl gmock gtest python shellcheck typescript)
fi

# Fails if the system has no such packages, or they cannot be installed without a password.
install_debian() {
  local package missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
  command -v apt-get > /dev/null || return
  for package in "${debian[@]}"; do
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>&1) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo --non-interactive "${as_root[@]}")
  "${as_root[@]}" true 2> /dev/null || return
  # One unreachable source need not stop an installation from the others.
  "${as_root[@]}" apt-get update -qq >&2 || true
  apt-get install --simulate "${missing[@]}" > /dev/null 2>&1 || return
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2
}

install_conda() {
  local tool
  [[ $(cat "$environment/installed" 2> /dev/null) != "${conda[*]}"* ]] || return 0
  echo "Installing the tools from conda-forge into build/env" >&2
  conda_install "$environment" "${conda[@]}"
  # The names that Debian gives them.
  for tool in clang clang++ clang-format clang-tidy run-clang-tidy; do
    [[ -e $environment/bin/$tool-22 ]] || ln -sf "$tool" "$environment/bin/$tool-22"
  done
  echo "${conda[*]}" > "$environment/installed"
}

if [[ -d $environment ]] || ! install_debian; then install_conda; fi
if [[ ${1-} == --tests && ! -d build/torch/include ]]; then
  conda_install "$PWD/build/torch" --no-deps 'libtorch=2.14.1=cpu_mkl*' ||
    echo "The tests of PyTorch extensions will be skipped." >&2
fi
cmake -D "VRAMSCOPE_PACKAGES=$PWD/build/packages" -P cmake/TreeSitter.cmake
