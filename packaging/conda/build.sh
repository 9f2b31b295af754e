#!/usr/bin/env bash
# Builds and installs into the package's prefix, with the headers that an analysis reads.
set -euo pipefail

target=x86_64-conda-linux-gnu
export CC=clang CXX=clang++

cmake -S . -B build-package -G Ninja -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_PREFIX_PATH="$PREFIX" \
  -DCMAKE_INSTALL_LIBDIR=lib -DVRAMSCOPE_TESTS=OFF -DVRAMSCOPE_PACKAGES="$PWD/npm" \
  -DCUDAToolkit_ROOT="$PREFIX/targets/x86_64-linux"
cmake --build build-package --parallel "$CPU_COUNT"
cmake --install build-package --strip
test -f "$PREFIX/lib/vramscope/libvramscope-tracer.so"

# matchers/toolchain.cpp knows this layout.
headers=$PREFIX/share/vramscope/headers
libstdcxx=$(dirname "$(find "$BUILD_PREFIX" -path '*/include/c++/*' -name cxxabi.h -print -quit)")
mkdir -p "$headers/lib/clang/own" "$headers/usr/include/c++/own"
cp -RL "$("$CXX" -print-resource-dir)/include" "$headers/lib/clang/own"
cp -RL "$BUILD_PREFIX/$target/sysroot/usr/include" "$headers/usr"
cp -RL "$libstdcxx"/* "$libstdcxx/$target"/* "$headers/usr/include/c++/own"
cp packaging/NOTICE.md "$PREFIX/share/doc/vramscope"
