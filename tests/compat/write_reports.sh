#!/usr/bin/env bash
# Writes one JSON report of each kind into the current folder, with the vramscope on PATH.
set -eu
here=$(dirname "$0")
fixtures=$here/../../fixtures

# Runs vramscope, which must exit with the status that is given first.
report() {
  local wanted=$1 status=0
  shift
  vramscope "$@" --format json || status=$?
  [[ $status == "$wanted" ]]
}

cp -r "$here/project" .
report 0 map project --lock gpu_lock --lock lost_lock --set misspelt=1 -o map.json
report 1 lint project --set misspelt=1 -o lint.json

report 0 fit "$fixtures/prover" --no-toolkit --scenario "$fixtures/prover/scenarios/large.toml" \
  --device t4 --vary witness_size --budget 1GiB -o fit.json
report 0 plan "$fixtures/prover" --no-toolkit --scenario "$fixtures/prover/scenarios/large.toml" \
  --device t4 -o plan.json

# One allocation grows, one is new and leaks, one is new and accepted, and one call is not in sight.
report 0 map project -o before.json
sed -i 's/table(256)/table(512)/
        s/^void plugin(size_t rows);/& void extension();/
        s/^  plugin(lines);/&\n  extension();\n  cudaMalloc(\&text, 48);/
        s|^  static Buffer.*|&\n  // vramscope: allow(alloc-under-lock) it is small\n  Buffer flag(1);|' \
  project/src/server.cu
report 1 check project --baseline before.json --fail-on new-finding --set rows=101 --set wide=true \
  -o diff.json

# The trace is of other inputs, and has allocations that the map lacks.
report 0 map "$fixtures/prover" --no-toolkit -o prover.json \
  --scenario "$fixtures/prover/scenarios/small.toml" --set key_size=2003
sed -i 's/"op": "pin"/"op": "unpin"/' prover.json
report 1 confirm prover.json "$here/../harness/traces/small.trace" -o confirm.json

# This trace has the calls of a closed library.
report 0 map "$fixtures/tour" --no-toolkit -o tour.json
report 0 confirm tour.json "$here/../harness/traces/tour.trace" -o confirm-library.json
