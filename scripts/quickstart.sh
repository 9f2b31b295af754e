#!/usr/bin/env bash
# From a fresh Debian 12 to a first map: installs what is missing, builds, maps the sample prover.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-packages.sh
scripts/build.sh -DVRAMSCOPE_TESTS=OFF
build/vramscope map fixtures/prover
