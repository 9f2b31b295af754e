#!/usr/bin/env bash
# From a fresh Linux to a first map: installs what is missing, builds, maps the sample prover.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

scripts/install-packages.sh
scripts/build.sh -DVRAMSCOPE_TESTS=OFF
report=$(build/vramscope map fixtures/prover --scenario fixtures/prover/scenarios/large.toml \
  --device t4 --format text)
printf '%s\n\n' "$report"
grep --only-matching 'Peak: .*' <<<"$report"
