#!/usr/bin/env bash
# Builds build/vramscope with the packages that are installed. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

# A folder that is configured already keeps its generator and its compiler.
fresh=()
if [[ ! -f build/CMakeCache.txt ]]; then
  fresh=(-G Ninja -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22)
fi
cmake -S . -B build --log-level=WARNING "${fresh[@]}" "$@" >&2
cmake --build build --parallel "$(nproc)" >&2
