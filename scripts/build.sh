#!/usr/bin/env bash
# Builds build/vramscope with the packages that are installed. Arguments go to CMake.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# A folder that is configured already keeps its generator and its compiler.
fresh=()
if [[ ! -f build/CMakeCache.txt ]]; then
  fresh=(-G Ninja -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22)
  [[ ! -d $environment ]] || fresh+=("-DCMAKE_PREFIX_PATH=$environment")
fi
cmake -S . -B build --log-level=WARNING "${fresh[@]}" "$@" >&2
cmake --build build --parallel "$(nproc)" >&2
