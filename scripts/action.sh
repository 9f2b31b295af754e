#!/usr/bin/env bash
# The GitHub Action's step: runs the gate, and hands its reports to the job. Inputs arrive as
# INPUT_* variables and are never evaluated.
set -euo pipefail

vramscope=${INPUT_PROGRAM:-$("$(dirname "$0")/get-program.sh")}
path=${INPUT_PATH:-.}
base=${INPUT_BASE:-}
reports=$(mktemp -d "${RUNNER_TEMP:-/tmp}/vramscope-reports.XXXXXX")

# In a container job the checkout belongs to another user than the step. It may be in a subfolder.
checkout=$(realpath --canonicalize-missing -- "$path")
while [[ $checkout != / && ! -e $checkout/.git ]]; do checkout=$(dirname "$checkout"); done
slot=${GIT_CONFIG_COUNT:-0}
export "GIT_CONFIG_KEY_$slot=safe.directory" "GIT_CONFIG_VALUE_$slot=$checkout"
export GIT_CONFIG_COUNT=$((slot + 1))

# actions/checkout makes a clone of one commit, which has no merge base with anything.
fetch_history() {
  local folder=$path wanted=$base
  [[ -d $folder ]] || folder=$(dirname "$folder")
  [[ $(git -C "$folder" rev-parse --is-shallow-repository) == true ]] || return 0
  [[ $base != origin/* ]] || wanted="+refs/heads/${base#origin/}:refs/remotes/$base"
  git -C "$folder" fetch --quiet --no-tags --unshallow --end-of-options origin "$wanted" \
    "$(git -C "$folder" rev-parse HEAD)"
}

if [[ -n ${INPUT_BASELINE:-} ]]; then
  against=("--baseline=$INPUT_BASELINE")
elif [[ -n $base && ! $base =~ ^0+$ ]]; then
  # If this fails, the gate says what is missing.
  fetch_history || true
  against=("--base=$base")
else
  echo "::error title=vramscope::This event has no base revision; set the input base or baseline."
  exit 2
fi

# xargs splits the arguments as a shell would, without running anything in them.
xargs --no-run-if-empty printf '%s\0' <<< "${INPUT_ARGS:-}" > "$reports/arguments"
mapfile -d '' arguments < "$reports/arguments"

status=0
"$vramscope" check "$path" "${against[@]}" --format github --also "markdown=$reports/gate.md" \
  --also "json=$reports/gate.json" --also "sarif=$reports/gate.sarif" "${arguments[@]}" || status=$?

echo "exit-code=$status" >> "$GITHUB_OUTPUT"
if [[ -f $reports/gate.md ]]; then
  cat "$reports/gate.md" >> "$GITHUB_STEP_SUMMARY"
  printf '%s\n' "markdown=$reports/gate.md" "json=$reports/gate.json" "sarif=$reports/gate.sarif" \
    >> "$GITHUB_OUTPUT"
fi
exit "$status"
