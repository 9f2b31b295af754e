#!/usr/bin/env bash
# Runs the prover fixture's kernels at the size of each of its scenarios, lets the driver check
# their results, and confirms the map against each run. Needs a GPU and nvcc.
#
#   harness/confirm-fixture.sh [FOLDER]
#
# FOLDER keeps the maps and the traces. VRAMSCOPE names the program; the default is
# build/vramscope. Exit status: 0 all agree, 1 a result or a prediction is wrong, 2 cannot run.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
fixture=$root/fixtures/prover
vramscope=${VRAMSCOPE:-$root/build/vramscope}
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
out=${1:-$scratch}
mkdir -p "$out"

# Fails with the reason, before the slow build, where there is no GPU or no tracer.
"$vramscope" trace -o "$scratch/probe" -- true 2> "$scratch/probe.log" || {
  cat "$scratch/probe.log" >&2
  exit 2
}
(cd "$fixture" && nvcc -arch=native -std=c++17 -O2 -g prover.cu gpu.cpp driver.cpp \
  -o "$scratch/prover") || exit 2

value() { sed -n "s/^$2 = //p" "$1"; }

confirm_scenario() {
  local scenario=$1 name
  name=$out/$(basename "$scenario" .toml)
  "$vramscope" trace -o "$name.trace" -- \
    "$scratch/prover" "$(value "$scenario" num_circuits)" "$(value "$scenario" witness_size)" &&
    "$vramscope" map "$fixture" --scenario "$scenario" --device "$name.trace" \
      --format json -o "$name.json" &&
    "$vramscope" confirm "$name.json" "$name.trace" --format text
}

status=0
for scenario in "$fixture"/scenarios/*.toml; do
  echo "== $(basename "$scenario" .toml)"
  confirm_scenario "$scenario" || status=1
done
exit "$status"
