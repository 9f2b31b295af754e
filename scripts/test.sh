#!/usr/bin/env bash
# Installs what is missing, builds with warnings as errors, and runs the tests and the linters.
# Needs neither a GPU nor the CUDA toolkit.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

scripts/install-packages.sh --tests
scripts/build.sh -DVRAMSCOPE_TESTS=ON -DVRAMSCOPE_WERROR=ON
status=0
ctest --test-dir build --output-on-failure --parallel "$(nproc)" || status=$?
# ctest counts a program whose tests were skipped as passed, so name those.
grep -E '^\[  SKIPPED \] \S+$' build/Testing/Temporary/LastTest.log || true
scripts/lint.sh || status=$?
exit "$status"
