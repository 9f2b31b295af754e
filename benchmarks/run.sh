#!/usr/bin/env bash
# Prints vramscope's speed as ratios that are measured in one run. docs/performance.md explains them.
#
# The rows for real projects need a CUDA toolkit, and checkouts: VRAMSCOPE_CURIO, VRAMSCOPE_SPPARK and
# VRAMSCOPE_BLST for supraseal, and VRAMSCOPE_LLMC. Arguments add a row for any other project:
#
#   run.sh FOLDER_OR_FILE [OPTION...] [-- COMPILER_FLAG...]
#
# RUNS sets how often each command is timed; the shortest time counts.
set -euo pipefail
export LC_ALL=C
here=$(cd "$(dirname "$0")" && pwd)
vramscope=${VRAMSCOPE:-$here/../build/vramscope}
runs=${RUNS:-5}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export VRAMSCOPE_CACHE_DIR=$scratch/cache

# seconds PREPARE COMMAND...: the shortest wall time of COMMAND, with PREPARE run before each.
seconds() {
  local prepare=$1 run start
  shift
  for ((run = 0; run < runs; ++run)); do
    "$prepare"
    start=$EPOCHREALTIME
    "$@" > /dev/null 2> "$scratch/errors" || { cat "$scratch/errors" >&2 && return 1; }
    echo "$start $EPOCHREALTIME"
  done | awk '{ time = $2 - $1; if (NR == 1 || time < best) best = time } END { print best }'
}

# row NAME SECONDS REFERENCE_SECONDS TARGET
row() {
  awk -v name="$1" -v time="$2" -v reference="$3" -v target="$4" \
    'BEGIN { printf "| %s | %.2f s | %.2f | %s |\n", name, time, time / reference, target }'
}

empty_cache() { rm -rf "$VRAMSCOPE_CACHE_DIR"; }

scaling() {
  local small large
  "$here/generate.sh" "$scratch/small" 4
  "$here/generate.sh" "$scratch/large" 40
  small=$(seconds empty_cache "$vramscope" map "$scratch/small" --set n=1000)
  large=$(seconds empty_cache "$vramscope" map "$scratch/large" --set n=1000)
  row "generated project, 80 allocations" "$small" "$small" reference
  row "generated project, 800 allocations" "$large" "$small" 12
}

# shape KIND SMALL LARGE WORDS TARGET
shape() {
  local small large
  "$here/shape.sh" "$1" "$2" > "$scratch/small.cu"
  "$here/shape.sh" "$1" "$3" > "$scratch/large.cu"
  small=$(seconds empty_cache "$vramscope" map "$scratch/small.cu" --set n=1000)
  large=$(seconds empty_cache "$vramscope" map "$scratch/large.cu" --set n=1000)
  row "$3 $4, against $2" "$large" "$small" "$5"
}

# Clang reports errors on nvcc's dialect; with no limit on them it still reads the whole unit.
clang_reads() {
  local cuda=${CUDA_HOME:-/usr/local/cuda}
  clang++-22 -x cuda --cuda-host-only -fsyntax-only -ferror-limit=0 --cuda-path="$cuda" \
    -isystem "$cuda/include/cccl" "$@" || (($? == 1))
}

# clang_reads_all PATH FLAG...: each source file at or below PATH, on as many cores as vramscope uses.
clang_reads_all() {
  local path=$1
  shift
  export -f clang_reads
  find "$path" -type f \( -name '*.cu' -o -name '*.cpp' -o -name '*.c' \) -print0 |
    xargs -0 -n 1 -P "$(nproc)" bash -c 'clang_reads "$@"' clang "$@"
}

# project TARGET PATH [OPTION...] [-- FLAG...]
project() {
  local target=$1 path=$2 flags=() clang time
  shift
  for ((time = $#; time > 0; --time)); do
    [[ ${!time} != -- ]] || flags=("${@:time+1}")
  done
  clang=$(seconds true clang_reads_all "$path" "${flags[@]}")
  time=$(seconds empty_cache maps "$@")
  row "${path##*/}: clang++ -fsyntax-only" "$clang" "$clang" reference
  row "${path##*/}: map, cold" "$time" "$clang" "$target"
}

# Status 2 with a map means that some unit does not parse.
maps() {
  rm -f "$scratch/map"
  "$vramscope" map -o "$scratch/map" "$@" || [[ -s $scratch/map ]]
}

edit_one_file() { echo "static int edit_$RANDOM$RANDOM;" >> "$scratch/crate/cuda/groth16_ntt_h.cu"; }

edit_with_empty_cache() { edit_one_file && empty_cache; }

supraseal() {
  local crate=$scratch/crate cards clang time
  local options=(--dep "sppark=$VRAMSCOPE_SPPARK" --dep "blst=$VRAMSCOPE_BLST")
  cp -r "$VRAMSCOPE_CURIO/extern/supraseal-c2" "$crate"
  git -C "$crate" init --quiet
  git -C "$crate" add .
  git -C "$crate" -c user.name=benchmark -c user.email=benchmark@example.invalid commit -qm base

  clang=$(seconds true clang_reads -DFEATURE_BLS12_381 -DTAKE_RESPONSIBILITY_FOR_ERROR_MESSAGE \
    -I"$VRAMSCOPE_SPPARK" -I"$VRAMSCOPE_BLST/src" "$crate/cuda/groth16_cuda.cu")
  row "supraseal: clang++ -fsyntax-only" "$clang" "$clang" reference
  time=$(seconds empty_cache "$vramscope" map "$crate" "${options[@]}")
  row "supraseal: map, cold" "$time" "$clang" 1.0
  time=$(seconds true "$vramscope" map "$crate" "${options[@]}")
  row "supraseal: map, warm" "$time" "$clang" 0.1
  for cards in 1 2 4; do
    time=$(seconds empty_cache "$vramscope" map "$crate" "${options[@]}" --scenario porep-32g \
      --set num_circuits=10 --set "n_gpus=$cards")
    row "supraseal: ten circuits on $cards cards, cold" "$time" "$clang" 1.5
  done
  time=$(seconds edit_one_file "$vramscope" check "$crate" --base HEAD "${options[@]}")
  row "supraseal: check of one file, base cached" "$time" "$clang" 1.2
  time=$(seconds edit_with_empty_cache "$vramscope" check "$crate" --base HEAD "${options[@]}")
  row "supraseal: check of one file, cold" "$time" "$clang" 1.0

  [[ -x /usr/bin/time ]] || return 0
  /usr/bin/time -o "$scratch/memory" -f %M "$vramscope" map "$crate" "${options[@]}" --no-cache \
    > /dev/null 2>&1
  echo "| supraseal: memory of the largest process | $(($(< "$scratch/memory") / 1024)) MiB | | 400 |"
}

echo "| measurement | result | ratio | at most |"
echo "|---|---:|---:|---:|"
if (($#)); then
  project 3 "$@"
  exit
fi
if [[ -n ${VRAMSCOPE_CURIO:-} && -n ${VRAMSCOPE_SPPARK:-} && -n ${VRAMSCOPE_BLST:-} ]]; then
  supraseal
else
  echo "supraseal is skipped: set VRAMSCOPE_CURIO, VRAMSCOPE_SPPARK and VRAMSCOPE_BLST" >&2
fi
if [[ -n ${VRAMSCOPE_LLMC:-} ]]; then
  project 1.5 "$VRAMSCOPE_LLMC/train_gpt2.cu" --args '-e d12 -b 64 -t 1024 -i t.bin -j t.bin' \
    -- -DENABLE_BF16
fi
scaling
shape loops 7 14 "nested loops" 2
shape chain 1000 10000 "chained variables" 10
shape arms 500 5000 "arms of else if" 10
shape sum 10000 100000 "terms of a sum" 10
shape locks 400 4000 "locks" 10
